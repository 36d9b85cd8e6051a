from cuda.core._formats.cpp_types import CppType

class Parameter:
    size: int
    offset: int
    type: CppType | None
    name: str | None
    is_exact: bool
    least: int | None
    most: int | None
