"""What loading refuses, by name or for a limit, and that no text harms it."""

import collections
import random

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import Device, Linker, ObjectCode, Program, ProgramOptions
from cuda.core._utils.cuda_utils import CUDAError
from emulator.engine.corpus import cases, language
from emulator.engine.device import build, run
from emulator.engine.mutations import mutated

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("emulator_only")]
Status = driver.CUresult
HEADER = ".version 7.0\n.target sm_80\n.address_size 64\n"


def kernel(body, before=""):
    registers = ".reg .b32 %r<9>; .reg .b64 %d; .reg .pred p;"
    return f"{HEADER}{before}.visible .entry k(.param .u64 out) {{ {registers}\n{body}\n}}"


def load(text):
    """The status of loading, and what is said of it."""
    Device().set_current()
    status, module = driver.cuModuleLoadData(text + b"\0")
    message = driver.cuGetErrorString(status)[1].decode(errors="replace")
    if not status:
        driver.cuModuleUnload(module)
    return status, message


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (
            "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};",
            "instruction 'mma.sync.aligned.m8n8k16",
        ),
        ("tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%d, {%r4}];", "instruction 'tex.1d.v4.s32.s32'"),
        ("min.xorsign.abs.f32 %r0, %r1, %r2;", "instruction 'min.xorsign.abs.f32'"),
        ("min.f32 %r0, %r1, %r2, %r3;", "instruction 'min.f32' with these operands"),
        ("mov.u32 %r0, %pm0;", "register '%pm0'"),
        ("call cudaDeviceSynchronize;", "function 'cudaDeviceSynchronize'"),
    ],
)
def test_what_is_lacking_is_refused_by_name(body, name):
    Device().set_current()
    with pytest.raises(CUDAError, match=f"Kernel 'k' uses the {name}.* at line 5 of the PTX"):
        ObjectCode.from_ptx(kernel(body).encode()).get_kernel("k")


def test_only_kernels_that_can_reach_it_are_refused():
    code = build("""
    __device__ __noinline__ int sample(unsigned long long texture) { return tex1Dfetch<int>(texture, 0); }
    extern "C" __global__ void lacking(int* x) { *x = sample(*x); }
    extern "C" __global__ void whole(int* x) { *x = 7; }""")
    x = np.zeros(1, "i4")
    run(code, "whole", 1, 1, x)
    assert x[0] == 7
    with pytest.raises(
        CUDAError, match=r"Kernel 'lacking' uses the instruction 'tex\..* at \S*kernel.cu:2"
    ):
        code.get_kernel("lacking")


INVALID = {
    "line 5 of the PTX: expected ';'": lambda: kernel("mov.u32 %r0 %r1;"),
    "'%r9', which is no declared register": lambda: kernel("mov.u32 %r9, 0;"),
    "'nowhere' is not defined": lambda: kernel("mov.u64 %d, nowhere;"),
    "the function 'absent' is not defined": lambda: kernel("call absent;"),
    "'twin' is defined twice": lambda: kernel("", ".global .u32 twin;\n" * 2),
    "'pair' has more first values than elements": lambda: kernel(
        "", ".global .u32 pair[2] = {1, 2, 3};\n"
    ),
    "a comment is never closed": lambda: kernel("/*"),
    "is not a 64-bit number": lambda: kernel("mov.u64 %d, 18446744073709551616;"),
    "nesting is deeper than the limit of 64": lambda: kernel("{" * 100_000),
    "line 5 of the PTX: nesting is deeper": lambda: kernel(f"mov.u32 %r0, {'(' * 100_000}"),
    "limit of 1024 operands": lambda: kernel(f"mov.u32 %r0{', 0' * 2000};"),
    "limit of 2000000 statements": lambda: kernel(";" * 2_000_001),
    "limit of 16384 functions": lambda: kernel("", ".func f;\n" * 16_385),
    "limit of 134217728 bytes": lambda: kernel(" " * 2**27),
    "limit of 4294967296 bytes": lambda: kernel("", ".global .u64 huge[65536][65536];\n"),
    "limit of 524288 bytes of local memory": lambda: kernel(".local .b8 own[524289];"),
    "limit of 166912 bytes of shared memory": lambda: kernel(".shared .b8 tile[166913];"),
    "limit of 32764 bytes of parameters": lambda: HEADER + ".entry k(.param .b8 all[32765]) {}",
}


@pytest.mark.parametrize("cause", INVALID)
def test_invalid_text_is_refused_with_its_cause(cause):
    status, message = load(INVALID[cause]().encode())
    assert status == Status.CUDA_ERROR_INVALID_PTX
    assert cause in message


def test_ptx_as_people_write_it():
    body = """ld.param.u64 %d, [out];  // A comment.\r
        mov.u32 %r0, (1 << 4) + 0x10 * 2 - 010; /* Another. */ mov.b32 %r1, 1.5;
        { .reg .u32 %r0; mov.u32 %r0, 99; } .reg .b32 %many<1000000000>;
        ld.global.u32 { %many999999999 }, [rows + 12];
        setp.eq.u32 p, %r0, 0; @!p bra end; mov.u32 %r0, WARP_SZ;
        end: st.global.v4.u32 [%d], {%r0, %r1, %many999999999, -0b11};"""
    text = kernel(body, ".global .u32 rows[][3] = {{1}, {2, 3}};\n")
    x = np.zeros(4, "i4")
    run(ObjectCode.from_ptx(text.encode()), "k", 1, 1, x)
    assert x.tolist() == [40, 0x3FC00000, 2, -3]


def test_damaged_text_is_loaded_or_refused():
    source = cases.INDEX + language.group.source
    text = bytes(
        Program(source, "c++", ProgramOptions(arch="compute_80")).compile("ptx").code
    ).rstrip(b"\0")
    # The variables and device functions, and then one kernel at a time.
    start, *kernels = text.partition(b"\t.file")[0].split(b".visible .entry")
    generator, outcomes = random.Random(1), collections.Counter()
    for _ in range(400):
        parts = [start, b".visible .entry" + generator.choice(kernels)]
        damaged = generator.randrange(2)
        parts[damaged] = mutated(parts[damaged], generator)
        outcomes[load(b"".join(parts))[0]] += 1
    assert outcomes[Status.CUDA_SUCCESS] > 40
    assert outcomes[Status.CUDA_ERROR_INVALID_PTX] > 100
    # Damage to the first lines makes another kind of image, or asks for a newer device.
    assert set(outcomes) <= {
        *(Status.CUDA_SUCCESS, Status.CUDA_ERROR_INVALID_PTX),
        *(Status.CUDA_ERROR_INVALID_IMAGE, Status.CUDA_ERROR_NO_BINARY_FOR_GPU),
    }


def test_units_are_linked():
    Device().set_current()
    options = ProgramOptions(arch="compute_80", relocatable_device_code=True)
    common = """static __device__ int own = {};
    template <class T> __device__ __noinline__ T twice(T x) {{ return 2 * x; }}"""
    sources = [
        common.format(1)
        + "__device__ int both = 10; __device__ int other() { return twice(own++); }",
        common.format(100)
        + """extern __device__ int both; __device__ int other();
        extern "C" __global__ void k(int* x) { *x = other() + both + twice(own++); }""",
    ]
    units = [Program(source, "c++", options).compile("ptx") for source in sources]
    x = np.zeros(1, "i4")
    run(Linker(*units).link("cubin"), "k", 1, 1, x)
    assert x[0] == 212
