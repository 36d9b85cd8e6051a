"""Names the causes that a compiler's log leaves out, and what to do about them."""

from __future__ import annotations

import re
import unicodedata

from cuda.core._compiler import toolkit
from cuda.core._compiler.options import program_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.options.program_options import ProgramOptions

_MISSING_HEADER = re.compile(r'open source file "([^"\n]*)"|fatal error: ([^\n]*): No such file')
_STRAY_CHARACTER = re.compile(r"unrecognized token\n(.*)")
_NEEDS_FEATURES = re.compile(
    r"(?:Instruction|Feature) '[^'\n]*' not supported on \.target '(sm_\d+)'"
)
_A_FILE_NAME = re.compile(rb"[\w ./~-]{1,255}\.(?:cu|cuh|cpp|h)")
_HOST_HEADER = re.compile(
    r"[a-z_]+|(?:sys|bits|thrust)/.*|(?:unistd|pthread|omp|errno|ctype|signal|fcntl|getopt|malloc|memory|strings)\.h"
)
_HOST_CODE = (
    "considered a host",
    "marked as a __host__",
    "not supported when compiling with NVRTC",
)
_USE_NVCC = "compile it with ProgramOptions(compiler='nvcc')"
# conda's packages, by the start of their headers' names.
_PACKAGES = {
    "curand": "libcurand-dev", "cublas": "libcublas-dev", "cufft": "libcufft-dev",
    "cusparse": "libcusparse-dev", "cusolver": "libcusolver-dev", "nvtx3/": "cuda-nvtx-dev",
    "cutlass/": "cutlass", "cute/": "cutlass", "nccl": "nccl", "cudnn": "libcudnn-dev",
}  # fmt: skip


def _for_a_missing_header(name: str, is_nvcc: bool) -> str:
    for start, package in _PACKAGES.items():
        if name.startswith(start):
            return f"<{name}> comes with conda's {package}: install that, or add its folder to include_path."
    if not is_nvcc and (missing := toolkit.missing_header_packages(toolkit.header_folders())):
        return (
            f"Some of CUDA {toolkit.nvrtc_version()[0]}'s headers were not found. If this is one, "
            f"install conda's {' and '.join(missing)}, or set CUDA_HOME to a toolkit."
        )
    if name.startswith(("cuda/", "cub/")):
        return (
            f"This toolkit's CCCL has no <{name}>. If that is its name, install a newer cuda-cccl."
        )
    if not is_nvcc and _HOST_HEADER.fullmatch(name):
        return (
            f"NVRTC has no <{name}>, which is for host code. If the source needs it, {_USE_NVCC}."
        )
    return (
        f"Add the folder that has {name} to include_path. For a header beside the source, "
        "give Program the source's path."
    )


def _for_a_stray_character(quoted: str) -> str:
    code = quoted.partition("//")[0].replace("\t", " ")
    if (character := next((letter for letter in code if not " " <= letter <= "~"), None)) is None:
        return ""
    if character == "\N{REPLACEMENT CHARACTER}":
        return "The line has bytes that are not UTF-8, which only comments and strings may hold."
    name = unicodedata.name(character, "a control character")
    return (
        f"The line has U+{ord(character):04X} ({name}), which only comments and strings may hold."
    )


def _for_a_clash(log: str, options: ProgramOptions) -> str:
    """NVRTC reads a header of its own after the options' macros, and before the source."""
    defined = re.findall(
        r"#define (\w+)", program_flags.macro_directives(options).decode(errors="replace")
    )
    words = set(re.findall(r"\w+", " ".join(line for line in log.splitlines() if line[:1] == " ")))
    if not (names := [name for name in defined if name in words]):
        return ""
    return (
        f"define_macro sets {' and '.join(names)}, which NVRTC's built-in header uses as a name. "
        "Rename the macro, or #define it in the source."
    )


def needs_relocatable_code(log: str) -> bool:
    return "device-side kernel launch could not" in log or "requires separate compilation" in log


def for_failure(log: str, source: bytes, options: ProgramOptions) -> str:
    """A sentence or two, or none."""
    is_nvcc = program_flags.uses_nvcc(options)
    if _A_FILE_NAME.fullmatch(source):
        return "A str is taken as source. To compile a file, give Program a pathlib.Path."
    if b".version" in source and b".target" in source and b"__global__" not in source:
        return "The source seems to be PTX: give Program code_type='ptx'."
    if match := _MISSING_HEADER.search(log):
        return _for_a_missing_header(match[1] or match[2], is_nvcc)
    if match := _STRAY_CHARACTER.search(log):
        return _for_a_stray_character(match[1])
    if log.startswith("__nv_nvrtc_builtin_header.h"):
        return _for_a_clash(log, options)
    if any(sign in log for sign in _HOST_CODE):
        return (
            f"NVRTC takes no host code. For a file that has some, {_USE_NVCC}. If it is all meant "
            "for the device, mark it __device__, or set device_as_default_execution_space=True."
        )
    if needs_relocatable_code(log):
        return "A kernel that launches kernels needs relocatable_device_code=True."
    if "Unresolved extern function" in log:
        return (
            "If another source defines the function, compile both with "
            "relocatable_device_code=True and give them to a Linker."
        )
    if (match := _NEEDS_FEATURES.search(log)) and int(match[1][3:]) >= 90:
        return f"If this is a feature of that architecture alone, it needs arch='{match[1]}a'."
    if "--gpu-architecture" in log and not is_nvcc:
        known = ", ".join(f"sm_{number}" for number in toolkit.nvrtc_architectures())
        return f"arch={options.arch!r} is not one of this NVRTC's: {known}."
    return ""
