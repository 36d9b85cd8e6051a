"""The enums of `cuda.core.typing`."""

from enum import StrEnum


class AddressModeType(StrEnum):
    """What a texture read gives for a coordinate outside the texture."""

    __module__ = "cuda.core.typing"

    WRAP = "wrap"
    CLAMP = "clamp"
    MIRROR = "mirror"
    BORDER = "border"


class ArrayFormatType(StrEnum):
    """The type of one channel of an opaque array's element."""

    __module__ = "cuda.core.typing"

    UINT8 = "uint8"
    UINT16 = "uint16"
    UINT32 = "uint32"
    INT8 = "int8"
    INT16 = "int16"
    INT32 = "int32"
    FLOAT16 = "float16"
    FLOAT32 = "float32"


class CompilerBackendType(StrEnum):
    """The library that compiles or links."""

    __module__ = "cuda.core.typing"

    NVRTC = "NVRTC"
    NVCC = "nvcc"
    NVVM = "NVVM"
    NVJITLINK = "nvJitLink"
    DRIVER = "driver"


class FilterModeType(StrEnum):
    """Whether a texture read takes the nearest element or interpolates."""

    __module__ = "cuda.core.typing"

    POINT = "point"
    LINEAR = "linear"


class GraphConditionalType(StrEnum):
    """How a conditional graph node chooses what to run."""

    __module__ = "cuda.core.typing"

    IF = "if"
    WHILE = "while"
    SWITCH = "switch"


class GraphMemoryType(StrEnum):
    """Where the memory of a graph allocation node lives."""

    __module__ = "cuda.core.typing"

    DEVICE = "device"
    HOST = "host"
    MANAGED = "managed"


class ManagedMemoryLocationType(StrEnum):
    """The kind of place that managed memory prefers."""

    __module__ = "cuda.core.typing"

    DEVICE = "device"
    HOST = "host"
    HOST_NUMA = "host_numa"


class ObjectCodeFormatType(StrEnum):
    """The format of compiled code."""

    __module__ = "cuda.core.typing"

    PTX = "ptx"
    CUBIN = "cubin"
    LTOIR = "ltoir"
    FATBIN = "fatbin"
    OBJECT = "object"
    LIBRARY = "library"


class PCHStatusType(StrEnum):
    """What came of a request to make a precompiled header."""

    __module__ = "cuda.core.typing"

    CREATED = "created"
    NOT_ATTEMPTED = "not_attempted"
    FAILED = "failed"


class ReadModeType(StrEnum):
    """Whether a texture read returns integers as stored or scaled to floats."""

    __module__ = "cuda.core.typing"

    ELEMENT_TYPE = "element_type"
    NORMALIZED_FLOAT = "normalized_float"


class SourceCodeType(StrEnum):
    """The language of a program's source."""

    __module__ = "cuda.core.typing"

    CXX = "c++"
    PTX = "ptx"
    NVVM = "nvvm"


class VirtualMemoryAccessType(StrEnum):
    """What a device may do with a virtual memory mapping."""

    __module__ = "cuda.core.typing"

    READ_WRITE = "rw"
    READ = "r"


class VirtualMemoryAllocationType(StrEnum):
    """The kind of physical memory behind a virtual memory mapping."""

    __module__ = "cuda.core.typing"

    PINNED = "pinned"
    MANAGED = "managed"


class VirtualMemoryGranularityType(StrEnum):
    """Which granularity virtual memory sizes are rounded up to."""

    __module__ = "cuda.core.typing"

    MINIMUM = "minimum"
    RECOMMENDED = "recommended"


class VirtualMemoryHandleType(StrEnum):
    """The kind of handle by which virtual memory can be shared."""

    __module__ = "cuda.core.typing"

    POSIX_FD = "posix_fd"
    WIN32_KMT = "win32_kmt"
    FABRIC = "fabric"


class VirtualMemoryLocationType(StrEnum):
    """Where the physical memory behind a virtual memory mapping lives."""

    __module__ = "cuda.core.typing"

    DEVICE = "device"
    HOST = "host"
    HOST_NUMA = "host_numa"
    HOST_NUMA_CURRENT = "host_numa_current"


class WorkqueueSharingScopeType(StrEnum):
    """Which contexts share a work queue."""

    __module__ = "cuda.core.typing"

    DEVICE_CTX = "device_ctx"
    GREEN_CTX_BALANCED = "green_ctx_balanced"
