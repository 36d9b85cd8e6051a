"""A `dataclass` decorator that imports `dataclasses` only if something inspects the class.

That import takes longer than all of cuda.core's main path. Fields take plain defaults only.
"""

from cuda.core._base.arguments import as_flag, as_optional_flag
from cuda.core._base.quick_classes import construct_quickly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dataclasses import dataclass
    from dataclasses import dataclass as dataclass_with_flags
else:
    _DEFERRED = ("__dataclass_fields__", "__dataclass_params__")
    _FLAG_CHECKS = {"bool": as_flag, "bool | None": as_optional_flag}

    class _Deferred:
        """Takes the attributes that `dataclasses` looks for from a real dataclass with the same fields."""

        def __init__(self, owner: type, name: str, defaults: dict) -> None:
            self._owner, self._name, self._defaults = owner, name, defaults

        def __get__(self, instance: object, owner: type | None = None) -> object:
            import dataclasses

            cls = self._owner
            body = {"__annotations__": cls.__annotations__, "__module__": cls.__module__}
            twin = dataclasses.dataclass(type(cls.__name__, (), body | self._defaults))
            for name in _DEFERRED:
                setattr(cls, name, getattr(twin, name))
            return getattr(twin, self._name)

    def _make_init(cls: type, names: tuple[str, ...], defaults: dict) -> object:
        """For subclasses, signatures and the messages about wrong arguments."""
        parameters = ", ".join(f"{name}={name}" if name in defaults else name for name in names)
        lines = [f"self.{name} = {name}" for name in names]
        if hasattr(cls, "__post_init__"):
            lines.append("self.__post_init__()")
        scope = dict(defaults)
        exec(f"def __init__(self, {parameters}): {'; '.join(lines) or 'pass'}", scope)
        scope["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
        scope["__init__"].__module__ = cls.__module__
        return scope["__init__"]

    def _with_slots(cls: type, names: tuple[str, ...], defaults: dict) -> type:
        """Its pickles hold a dict, as those of a class without slots do."""

        def get_state(self: object) -> dict:
            return {name: getattr(self, name) for name in names} | getattr(self, "__dict__", {})

        def set_state(self: object, state: dict) -> None:
            for name, value in (defaults | state).items():
                object.__setattr__(self, name, value)

        dropped = (*names, "__dict__", "__weakref__")
        body = {name: value for name, value in vars(cls).items() if name not in dropped}
        body.update(__slots__=names, __getstate__=get_state, __setstate__=set_state)
        return type(cls.__name__, (), body)

    def dataclass(cls: type | None = None, *, slots: bool = False) -> object:
        """Give `cls` what `dataclasses.dataclass` would. It must have no base classes."""
        return _add_methods(cls, slots, {}) if cls else lambda cls: _add_methods(cls, slots, {})

    def dataclass_with_flags(cls: type | None = None, *, slots: bool = False) -> object:
        """As `dataclass`, and a field that is annotated as a bool takes only a flag."""
        if cls is None:
            return lambda cls: dataclass_with_flags(cls, slots=slots)
        hints = cls.__annotations__.items()
        flags = {name: _FLAG_CHECKS[hint] for name, hint in hints if hint in _FLAG_CHECKS}
        return _add_methods(cls, slots, flags)

    def _add_methods(cls: type, slots: bool, flags: dict) -> type:
        names = tuple(cls.__annotations__)
        defaults = {name: vars(cls)[name] for name in names if name in vars(cls)}

        def equals(self: object, other: object) -> bool:
            if type(other) is not type(self):
                return NotImplemented
            return [getattr(self, name) for name in names] == [
                getattr(other, name) for name in names
            ]

        def describe(self: object) -> str:
            return f"{type(self).__qualname__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

        def replace(self: object, /, **changes: object) -> object:
            return type(self)(**{name: getattr(self, name) for name in names} | changes)

        if slots:
            cls = _with_slots(cls, names, defaults)
        cls.__init__ = _make_init(cls, names, defaults)
        cls.__match_args__, cls.__eq__, cls.__hash__, cls.__replace__ = names, equals, None, replace
        if "__repr__" not in vars(cls):
            cls.__repr__ = describe
        for name, method in vars(cls).items():
            if isinstance(method, type(equals)) and method.__module__ == __name__:
                method.__name__, method.__qualname__ = name, f"{cls.__qualname__}.{name}"
        for name in _DEFERRED:
            setattr(cls, name, _Deferred(cls, name, defaults))
        construct_quickly(cls, names, defaults, flags)
        return cls


__all__ = ["dataclass", "dataclass_with_flags"]
