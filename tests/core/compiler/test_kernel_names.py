"""get_kernel: by the name in the source, on demand, and with a declared signature."""

import pickle

import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, Linker, NVRTCError, ObjectCode, Program
from cuda.core._formats import cubin
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import run_python
from support.programs import CALLER, FILL, SCALE, compiled, program, without_note
from support.programs_on_gpu import result_of
from support.system import COMPILERS

KERNELS = """
typedef float real;
namespace a { __global__ void only(int) {} __global__ void twin(int) {} }
namespace b { __global__ void twin(float) {} }
__global__ void both(int) {}
__global__ void both(const float*) {}
template <class T, int N = 4> __global__ void mm(T*) {}
"""
NESTED = """
__global__ void inner(float* x, float v) { *x = v; }
extern "C" __global__ void outer(float* x, float v) { inner<<<1, 1>>>(x, v); }
"""


@on_emulator
def test_names_as_the_source_has_them():
    first = program(KERNELS).compile("cubin", ["mm<float, 16>"])
    names = {
        "a::only": "a::only", "only": "a::only", "::b::twin": "b::twin", "mm": "mm<float, 16>",
        "mm<float,16>": "mm<float, 16>", " mm < float , 16 > ": "mm<float, 16>",
        "both(const float *)": "both", "_Z4bothi": "both",
    }  # fmt: skip
    for code in first, ObjectCode.from_cubin(without_note(first.code)):
        assert {name: code.get_kernel(name).name for name in names} == names
        assert len({code.get_kernel(name) for name in code.kernel_names}) == 6
        with pytest.raises(ValueError, match=r"several kernels.*: a::twin; b::twin"):
            code.get_kernel("twin")
        with pytest.raises(ValueError, match=r"both\(const float\*\); both\(int\)"):
            code.get_kernel("both")
        with pytest.raises(CUDAError, match=r"no kernel 'absent' \(found: a::only; ") as caught:
            code.get_kernel("absent")
        assert caught.value.status == driver.CUresult.CUDA_ERROR_NOT_FOUND
        assert "_Z" not in str(caught.value)


@on_fake_driver
def test_an_instance_is_compiled_on_demand_and_once(fake):
    source = program(KERNELS)
    code = source.compile("cubin", ["mm<float, 16>"])
    source.close()
    assert code.get_kernel("mm<real, 2 * 8>") == code.get_kernel("mm<float, 16>")
    assert fake.live("library") == 1
    kernel = code.get_kernel("mm<double>")
    assert str(kernel.signature) == "void mm<double, 4>(double*)"
    assert kernel == code.get_kernel("mm< double >") == code.get_kernel("mm<double, 4>")
    with pytest.raises(NVRTCError, match="nonsense"):
        code.get_kernel("mm<nonsense>")
    with pytest.raises(CUDAError, match="name_expressions"):
        pickle.loads(pickle.dumps(code)).get_kernel("mm<int>")


@on_emulator
def test_an_instance_never_gets_its_own_copy_of_a_variable():
    uses = 'template <class T> __global__ void k(T* x) { *x = factor; printf("%f", sin(1. * *x)); }'
    for target in "cubin", "ptx":
        for space in "__constant__", "__device__":
            code = program(f"{space} float factor; {uses}").compile(target)
            with pytest.raises(ValueError, match=r"own copy of factor: .* name_expressions"):
                code.get_kernel("k<float>")
        code = program(f"constexpr float factor = 2; {uses}").compile(target, "k<int>")
        assert code.get_kernel("k<float>").name == "k<float>"


@on_emulator
def test_a_declared_signature():
    code = ObjectCode.from_cubin(without_note(compiled().code))
    assert code.get_kernel("scale").signature is None
    with pytest.raises(ValueError, match="sizes"):
        code.get_kernel("scale", signature="float*, double, int")
    assert code.signatures == {}
    kernel = code.get_kernel("scale", signature="float* x, float, int32_t n")
    assert (
        str(kernel.signature)
        == str(code.signatures["scale"])
        == "void scale(float* x, float, int n)"
    )
    with pytest.raises(ValueError, match="'flaot' is not a type"):
        code.get_kernel("scale", signature="flaot*, float, int")
    with pytest.raises(TypeError, match="signature must be a str"):
        code.get_kernel("scale", signature=["float*"])


@on_emulator
def test_a_declaration_cannot_contradict_the_code():
    ptx = ObjectCode.from_ptx(without_note(compiled(target="ptx").code))
    for code, wrong in (
        (compiled(), "int*, float, int"),
        (compiled(), "float*"),
        (ptx, "float*, int, int"),
    ):
        with pytest.raises(ValueError, match="contradicts the code"):
            code.get_kernel("scale", signature=wrong)
        kernel = code.get_kernel("scale", signature=compiled().signatures["scale"])
        assert kernel.signature.parameters[2].name == "n"


@on_emulator
def test_code_that_was_never_linked_is_refused():
    with pytest.raises(ValueError, match="not been linked, and lacks twice: give it to a Linker"):
        compiled(CALLER, relocatable_device_code=True).get_kernel("caller")
    needs_no_link = (
        SCALE + '__global__ void k(int** x) { printf("a"); assert(*x = (int*)malloc(4)); }'
    )
    assert compiled(needs_no_link, relocatable_device_code=True).get_kernel("k").name == "k"


def test_kernel_names_need_no_driver():
    assert sorted(program(FILL + SCALE).compile("ptx", "fill<int>").kernel_names) == [
        "fill<int>",
        "scale",
    ]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("cubin", {"relocatable_device_code": True}),
        ("ptx", {}),
        ("ltoir", {"link_time_optimization": True}),
    ],
)
def test_a_link_adds_the_device_runtime(target, options):
    part = program(NESTED, **options).compile(target)
    linked = Linker(
        part, options={"arch": "sm_80", "link_time_optimization": target == "ltoir"}
    ).link("cubin")
    assert str(linked.signatures["outer"]) == "void outer(float* x, float v)"


def test_a_nested_launch_needs_no_options():
    code = program(NESTED).compile("cubin")
    assert cubin.is_linked(code.code) and {"inner", "outer"} <= set(code.signatures)


@pytest.mark.gpu
@pytest.mark.real_gpu("nested launches")
@pytest.mark.parametrize(
    ("target", "options"),
    [("cubin", {}), ("cubin", {"relocatable_device_code": True}), ("ptx", {})],
)
def test_a_nested_launch_runs(target, options):
    # In a process of its own: from then on, every green context may use two more multiprocessors.
    result = run_python(
        "from cuda.core import Device, Program\n"
        "from support.programs_on_gpu import result_of\n"
        "Device().set_current()\n"
        f"code = Program({NESTED!r}, options={options}).compile({target!r})\n"
        "print(result_of(code.get_kernel('outer'), 7) == 7)"
    )
    assert result.stdout == "True\n", result.stderr


@pytest.mark.gpu
@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_instance_that_was_compiled_on_demand_runs(compiler):
    code = Program(FILL, options={"compiler": compiler}).compile("cubin")
    assert result_of(code.get_kernel("fill<float>"), 7) == 7
