import gc
import pickle
import re
import shutil
import subprocess
import sys

import pytest

from cuda.bindings import driver, nvjitlink
from cuda.bindings._support.for_core import elf
from cuda.core import CompilerWarning, CUDAError, Device, Linker, LinkerOptions, ObjectCode
from support.fake_driver import on_fake_driver
from support.programs import CALLEE, CALLER, FILL, compiled, program, types_of


def linker(*codes, **options):
    return Linker(*codes, options=LinkerOptions(arch="sm_80", **options))


def parts(target):
    option = "link_time_optimization" if target == "ltoir" else "relocatable_device_code"
    return [compiled(source, target, **{option: True}) for source in (CALLER, CALLEE)]


@pytest.mark.parametrize("target", ["ptx", "cubin"])
def test_a_link_keeps_the_kernels_parameters(target):
    link = linker(*parts(target), name="both")
    cubin = link.link("cubin")
    assert (cubin.name, cubin.code_type, cubin.code[:4]) == ("both", "cubin", b"\x7fELF")
    assert types_of(cubin, "caller") == "float*, float"
    assert link.link("cubin").code == cubin.code
    assert Linker.which_backend() == "nvJitLink"


def test_a_link_keeps_name_expressions():
    code = program(FILL, relocatable_device_code=True).compile("ptx", ["fill<int>"])
    assert linker(code).link("cubin").symbol_mapping == {"fill<int>": b"_Z4fillIiEvPT_S0_"}


def test_link_time_optimization_inlines_across_sources():
    ptx = linker(*parts("ltoir"), link_time_optimization=True, ptx=True).link("ptx")
    assert b"add.f32" in ptx.code
    assert b"call.uni" not in ptx.code
    assert types_of(ptx, "caller") == "float*, float"


def test_a_tuple_of_kernels_to_keep_takes_effect():
    codes = [*parts("ltoir"), compiled(target="ltoir", link_time_optimization=True)]
    link = linker(*codes, link_time_optimization=True, ptx=True, kernels_used=("scale",))
    assert list(link.link("ptx").signatures) == ["scale"]


def test_inputs_from_files(tmp_path):
    caller, callee = parts("ptx")
    (tmp_path / "a.ptx").write_bytes(b"\xef\xbb\xbf" + callee.code.replace(b"\n", b"\r\n"))
    from_file = linker(caller, ObjectCode.from_ptx(tmp_path / "a.ptx")).link("cubin")
    assert from_file.code == linker(caller, callee).link("cubin").code
    with pytest.raises(FileNotFoundError, match=r"b\.ptx"):
        linker(ObjectCode.from_ptx(tmp_path / "b.ptx"))


def test_a_fatbin_input():
    from cuda.bindings import nvfatbin

    caller, callee = parts("cubin")
    handle = nvfatbin.create([], 0)
    nvfatbin.add_cubin(handle, callee.code, len(callee.code), "80", "callee")
    fatbin = bytearray(nvfatbin.size(handle))
    nvfatbin.get(handle, fatbin)
    nvfatbin.destroy(handle)
    assert b"twice" in linker(caller, ObjectCode.from_fatbin(fatbin)).link("cubin").code
    with pytest.raises(ValueError, match="cut-off"):
        linker(caller, ObjectCode.from_fatbin(fatbin[:-1]))


@pytest.mark.linux("compiler='nvcc'")
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_object_and_library_inputs(tmp_path):
    (tmp_path / "a.cu").write_text(CALLEE)
    nvcc = ["env", "-u", "LD_PRELOAD", "nvcc", "-arch=sm_80"]  # it crashes under a sanitizer
    subprocess.run([*nvcc, "-dc", "a.cu"], cwd=tmp_path, check=True)
    subprocess.run([*nvcc, "-lib", "a.o", "-o", "a.a"], cwd=tmp_path, check=True)
    for wrap, name in (ObjectCode.from_object, "a.o"), (ObjectCode.from_library, "a.a"):
        cubin = linker(parts("cubin")[0], wrap(tmp_path / name)).link("cubin")
        assert b".text._Z5twicef" in cubin.code
        with pytest.raises(ValueError, match="cut-off"):
            linker(wrap((tmp_path / name).read_bytes()[:-100]))


def test_a_truncated_cubin_never_reaches_the_linker():
    with pytest.raises(ValueError, match="the cubin 'cut' is a cut-off"):
        linker(ObjectCode.from_cubin(parts("cubin")[1].code[:1000], name="cut"))


def test_an_error_carries_the_log():
    link = linker(parts("ptx")[0])
    with pytest.raises(nvjitlink.nvJitLinkError, match=r"Undefined reference to 'twice\(float\)'"):
        link.link("cubin")
    with pytest.raises(RuntimeError, match="failed already"):
        link.link("cubin")
    link.close()
    assert "_Z5twicef" in link.get_error_log()
    assert "\0" not in link.get_error_log()


def test_a_failed_link_does_not_hide_the_next_ones_failure():
    caller, callee = parts("cubin")
    for inputs in [caller], [caller, callee]:
        with pytest.raises(nvjitlink.nvJitLinkError, match="newer toolkit"):
            linker(ObjectCode.from_ptx(b".version 99.0\n.target sm_80\n")).link("cubin")
        if callee in inputs:
            assert linker(*inputs).link("cubin").kernel_names == ["caller"]
        else:
            with pytest.raises(nvjitlink.nvJitLinkError, match="Undefined reference"):
                linker(*inputs).link("cubin")


def test_errors_say_what_to_change():
    with pytest.raises(nvjitlink.nvJitLinkError, match="link_time_optimization=True"):
        linker(*parts("ltoir")).link("cubin")
    with pytest.raises(nvjitlink.nvJitLinkError, match="newer toolkit"):
        linker(ObjectCode.from_ptx(b".version 99.0\n.target sm_80\n")).link("cubin")
    with pytest.raises(nvjitlink.nvJitLinkError, match="-arch=80"):
        Linker(*parts("ptx"), options={"arch": "80"})


@pytest.mark.parametrize(
    ("target", "options", "remedy"),
    [
        ("ptx", {}, "ptx=True"),
        ("cubin", {"ptx": True}, "link to 'ptx'"),
        ("fatbin", {}, "target is cubin"),
    ],
)
def test_an_output_that_would_be_absent_is_refused(target, options, remedy):
    with pytest.raises(ValueError, match=remedy):
        linker(*parts("ltoir"), link_time_optimization=True, **options).link(target)


def test_close():
    link = linker(*parts("ptx"), verbose=True)
    link.link("cubin")
    assert link.handle
    link.close()
    link.close()
    assert (link.handle, link.is_closed) == (0, True)
    assert "registers" in link.get_info_log()
    with pytest.raises(RuntimeError, match="closed"):
        link.link("cubin")


def test_mistaken_inputs():
    with pytest.raises(ValueError, match="nothing to link"):
        linker()
    with pytest.raises(TypeError, match="not list"):
        linker(parts("ptx"))


def test_the_driver_links_if_nvjitlink_is_missing(monkeypatch):
    monkeypatch.setenv("CUDA_PYTHON_NVJITLINK_LIBRARY", "/absent/libnvJitLink.so")
    script = "from cuda.core import Linker; print(Linker.which_backend())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "driver\n"


def test_the_driver_links_if_nvjitlink_is_too_old(monkeypatch):
    monkeypatch.setattr(nvjitlink, "version", lambda: (12, 2))
    assert Linker.which_backend() == "driver"
    with (
        pytest.warns(RuntimeWarning, match=r"older than 12\.3"),
        pytest.raises(ValueError, match="link_time_optimization needs nvJitLink"),
    ):
        linker(*parts("ltoir"), link_time_optimization=True)


@on_fake_driver
def test_what_reaches_the_drivers_linker(fake):
    nvjitlink.version = lambda: (12, 2)
    Device().set_current()
    option = driver.CUjit_option
    with pytest.warns(RuntimeWarning, match="driver's linker"):
        link = linker(compiled(), max_register_count=32, lineinfo=True, debug=False)
        with pytest.raises(CUDAError, match="junk is not PTX"):
            linker(ObjectCode.from_ptx(b"oops", name="junk"))
    assert fake.log()[:3] == [
        f"link option {int(option.CU_JIT_GENERATE_LINE_INFO)} = 1",
        f"link option {int(option.CU_JIT_MAX_REGISTERS)} = 32",
        f"link option {int(option.CU_JIT_TARGET)} = 80",
    ]
    cubin = link.link("cubin")
    link.close()
    assert (cubin.code, link.get_info_log()) == (compiled().code, "linked")
    gc.collect()
    assert (fake.live("link"), fake.bad_handles()) == (0, 0)


def test_an_architecture_that_would_end_the_process_is_refused():
    with pytest.raises(ValueError, match="'sm_5' is no architecture"):
        Linker(compiled(target="ptx"), options={"arch": "sm_5"})


MATH = "__global__ void k%d(float* x) { x[0] = x[1] / x[2]; x[3] = x[4] * x[5] + x[6]; }"


def arithmetic(code):
    return set(re.findall(r"(?:div|fma|mul)\.\S*f32", code.code.decode()))


def linked_arithmetic(*codes, **options):
    return arithmetic(linker(*codes, link_time_optimization=True, ptx=True, **options).link("ptx"))


@pytest.mark.parametrize(
    "options",
    [{"fma": False}, {"ftz": True}, {"prec_div": False}, {"use_fast_math": True, "fma": False}],
    ids=str,
)
def test_a_link_keeps_the_arithmetic_of_its_inputs(options):
    first, hit = (program(MATH % 0, **options).compile("ltoir") for _ in range(2))
    for code in first, hit, pickle.loads(pickle.dumps(first)):
        assert linked_arithmetic(code) == arithmetic(compiled(MATH % 0, "ptx", **options))


def test_inputs_that_differ_get_the_stricter_arithmetic():
    plain, unfused, flushed = (
        compiled(MATH % index, "ltoir", **options)
        for index, options in enumerate([{}, {"fma": False}, {"ftz": True}])
    )
    assert linked_arithmetic(plain, unfused) == {"div.rn.f32", "mul.rn.f32"}
    assert linked_arithmetic(plain, unfused, fma=True) == {"div.rn.f32", "fma.rn.f32"}
    with pytest.warns(CompilerWarning, match="not all compiled with ftz=True"):
        assert linked_arithmetic(plain, flushed) == {"div.rn.f32", "fma.rn.f32"}


def test_ptx_source_is_assembled_without_fma():
    unfused = compiled(MATH % 0, "ptx", fma=False).code
    may_fuse = re.sub(rb"(mul|add)\.rn", rb"\1", unfused)

    def machine_code(ptx, **options):
        file = elf.Elf(memoryview(program(ptx, "ptx", **options).compile("cubin").code))
        return bytes(file.content(file.find_section(b".text._Z2k0Pf", 1)))

    assert machine_code(may_fuse, fma=False) == machine_code(unfused) != machine_code(may_fuse)


def keeping(**options):
    source = "namespace n { __device__ int u; __global__ void a() {} } __device__ int v;" + FILL
    code = program(source).compile("ltoir", ["fill<int>", "fill<float>"])
    return linker(code, link_time_optimization=True, **options).link("cubin")


@pytest.mark.parametrize("name", ["n::a", "fill<float>"])
def test_what_to_keep_can_be_named_as_in_the_source(name):
    code = keeping(kernels_used=name, variables_used="n::u")
    assert (code.kernel_names, list(code.globals)) == ([name], ["n::u"])


def test_a_kernel_to_keep_that_no_input_has_is_named():
    with pytest.warns(CompilerWarning, match=r"has 'typo', but .* \(kept: n::a\)"):
        keeping(kernels_used=["n::a", "typo"])
