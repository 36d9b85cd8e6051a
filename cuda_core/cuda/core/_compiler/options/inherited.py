"""The floating-point options of a compile to LTO IR, which take effect only in the link."""

from __future__ import annotations

from cuda.core._compiler.options import option_kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core._compiler.options.linker_options import LinkerOptions
    from cuda.core._compiler.options.program_options import ProgramOptions

_DEFAULTS = {"ftz": False, "prec_div": True, "prec_sqrt": True, "fma": True}
# What rounds each operation as IEEE 754 says.
_STRICT = _DEFAULTS | {"fma": False}
_FAST = {"ftz": True, "prec_div": False, "prec_sqrt": False}


def stated_math(options: ProgramOptions | LinkerOptions) -> dict[str, bool]:
    stated = {f: bool(value) for f in _DEFAULTS if (value := getattr(options, f)) is not None}
    return _FAST | stated if getattr(options, "use_fast_math", None) else stated


def with_inputs_math(options: LinkerOptions, inputs: Iterable[ObjectCode]) -> LinkerOptions:
    """A copy in which the inputs decide the fields that are None."""
    options = option_kinds.copy_of(options)
    # Any other kind may hold LTO IR.
    asked = [c._record.get("math", {}) for c in inputs if c.code_type not in ("ptx", "cubin")]
    for field, default in _DEFAULTS.items():
        stated = {math[field] for math in asked if field in math}
        if getattr(options, field) is not None or not stated:
            continue
        wanted = {math.get(field, default) for math in asked}
        setattr(options, field, value := wanted.pop() if len(wanted) == 1 else _STRICT[field])
        if stated != {value}:
            from cuda.core._compiler.diagnostics import warn
            from cuda.core._compiler.exceptions import CompilerWarning

            warn(
                f"The inputs were not all compiled with {field}={not value}, so the link uses "
                f"{field}={value} for all. Set {field} in LinkerOptions to choose.",
                CompilerWarning,
            )
    return options
