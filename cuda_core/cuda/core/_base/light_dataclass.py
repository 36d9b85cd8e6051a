"""A `dataclass` decorator that imports `dataclasses` only if something inspects the class.

That import takes longer than all of cuda.core's main path. Fields take plain defaults only.
"""

from cuda.core._base.flags import as_flag, as_optional_flag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dataclasses import dataclass
    from dataclasses import dataclass as dataclass_with_flags
else:
    _DEFERRED = ("__dataclass_fields__", "__dataclass_params__")
    _FLAG_CHECKS = {"bool": as_flag, "bool | None": as_optional_flag}

    class _Deferred:
        """Takes the attributes that `dataclasses` looks for from a real dataclass with the same fields."""

        def __set_name__(self, owner: type, name: str) -> None:
            self._owner, self._name = owner, name

        def __get__(self, instance: object, owner: type | None = None) -> object:
            import dataclasses

            cls = self._owner
            body = {name: vars(cls)[name] for name in cls.__match_args__ if name in vars(cls)}
            body.update(__annotations__=cls.__annotations__, __module__=cls.__module__)
            twin = dataclasses.dataclass(type(cls.__name__, (), body))
            for name in _DEFERRED:
                setattr(cls, name, getattr(twin, name))
            return getattr(twin, self._name)

    def _make_init(cls: type, names: tuple[str, ...], flags: dict) -> object:
        parameters = ", ".join(f"{name}={name}" if name in vars(cls) else name for name in names)
        lines = [f"self.{name} = {name}" for name in names]
        if flags:  # A bool is stored directly, as __setattr__ would triple the time.
            lines = [f"self.__dict__.update({', '.join(f'{name}={name}' for name in names)})"]
            lines += [f"type({name}) is bool or setattr(self, {name!r}, {name})" for name in flags]
        if hasattr(cls, "__post_init__"):
            lines.append("self.__post_init__()")
        scope = dict(vars(cls))
        exec(f"def __init__(self, {parameters}): {'; '.join(lines) or 'pass'}", scope)
        scope["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
        scope["__init__"].__module__ = cls.__module__
        return scope["__init__"]

    def dataclass_with_flags(cls: type) -> type:
        """As `dataclass`, and a field that is annotated as a bool takes only a flag."""
        hints = cls.__annotations__.items()
        flags = {name: _FLAG_CHECKS[hint] for name, hint in hints if hint in _FLAG_CHECKS}

        def set_field(self: object, name: str, value: object) -> None:
            object.__setattr__(self, name, flags[name](value, name) if name in flags else value)

        cls.__setattr__ = set_field
        return _add_methods(cls, flags)

    def dataclass(cls: type) -> type:
        """Give `cls` what `dataclasses.dataclass` would, with no arguments and no base classes."""
        return _add_methods(cls, {})

    def _add_methods(cls: type, flags: dict) -> type:
        names = tuple(cls.__annotations__)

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

        cls.__init__ = _make_init(cls, names, flags)
        cls.__match_args__, cls.__eq__, cls.__hash__, cls.__replace__ = names, equals, None, replace
        if "__repr__" not in vars(cls):
            cls.__repr__ = describe
        for name in _DEFERRED:
            deferred = _Deferred()
            deferred.__set_name__(cls, name)
            setattr(cls, name, deferred)
        return cls


__all__ = ["dataclass", "dataclass_with_flags"]
