import copy
import gc
import pickle
import struct

import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, ObjectCode
from support.fake_driver import on_fake_driver
from support.programs import FILL, SCALE_PARAMETERS, compiled, program, types_of, without_note

# What the first release wrote. Never change it: users have such pickles.
PICKLE_VERSION_1 = """ccopy_reg
_reconstructor
(ccuda.core
ObjectCode
c__builtin__
object
NtR(dVversion
I1
sVcode
c_codecs
encode
(Vmachine code
Vlatin1
tRsVpath
NsVcode_type
Vcubin
sVname
Vmine
sVsymbol_mapping
(dVf<int>
V_Z1f
ssVparameter_lists
(dV_Z1f
Vp8 f4 b24
ssb."""

# What NVIDIA's cuda-core 1.3.1 writes.
NVIDIA_PICKLE = """c__builtin__
getattr
(ccuda.core._module
ObjectCode
V_reduce_helper
tR(c_codecs
encode
(Vabc
Vlatin1
tRVptx
Vn
(dVa
Vb
stR."""


def fields(code):
    return code.code, code.code_type, code.name, code.symbol_mapping


@pytest.mark.parametrize("kind", ["cubin", "ptx", "ltoir", "fatbin", "object", "library"])
def test_wrapping(kind, tmp_path):
    wrap, data = getattr(ObjectCode, f"from_{kind}"), bytearray(b"code")
    code = wrap(data, name="n", symbol_mapping={"a": "b"})
    data[0] = 0
    assert fields(code) == (b"code", kind, "n", {"a": "b"})
    (tmp_path / "file").touch()
    assert wrap(tmp_path / "file").code == str(tmp_path / "file")


def test_mistakes():
    with pytest.raises(RuntimeError, match="from_cubin"):
        ObjectCode()
    with pytest.raises(TypeError, match="bytes or a path, not int"):
        ObjectCode.from_cubin(3)
    with pytest.raises(ValueError, match="give the ptx as bytes"):
        ObjectCode.from_ptx(compiled(target="ptx").code.decode())
    with pytest.raises(RuntimeError, match="link it"):
        ObjectCode.from_ltoir(b"x").get_kernel("k")
    with pytest.raises(ValueError, match="cut-off"):
        ObjectCode.from_cubin(compiled().code[:-20]).get_kernel("scale")


def test_a_foreign_cubin_knows_only_what_its_symbols_say():
    foreign = ObjectCode.from_cubin(without_note(compiled().code))
    assert types_of(foreign, "scale") is None
    assert types_of(foreign, "_Z5scalePffi") == SCALE_PARAMETERS


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_keeps_everything_and_names_nothing_private(protocol):
    code = program(FILL).compile("cubin", ["fill<float>"])
    pickled = pickle.dumps(code, protocol)
    assert b"_compiler" not in pickled
    assert fields(pickle.loads(pickled)) == fields(code)
    assert types_of(pickle.loads(pickled), "_Z4fillIfEvPT_S0_") == "float*, float"
    assert types_of(copy.deepcopy(compiled()), "scale") == SCALE_PARAMETERS


def test_a_pickle_does_not_need_the_file(tmp_path):
    path = tmp_path / "k.ptx"
    path.write_bytes(compiled(target="ptx").code)
    pickled = pickle.dumps(ObjectCode.from_ptx(path))
    path.unlink()
    assert types_of(pickle.loads(pickled), "scale") == SCALE_PARAMETERS


def test_stored_pickles_open():
    code = pickle.loads(PICKLE_VERSION_1.encode())
    assert fields(code) == (b"machine code", "cubin", "mine", {"f<int>": "_Z1f"})
    assert types_of(code, "_Z1f") == "pointer, float, struct of 24 bytes"
    assert fields(pickle.loads(NVIDIA_PICKLE.encode())) == (b"abc", "ptx", "n", {"a": "b"})


def test_a_pickle_from_a_later_release_says_so():
    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        pickle.loads(PICKLE_VERSION_1.replace("I1\n", "I99\n").encode())


@on_fake_driver
def test_code_is_loaded_once_and_lives_as_long_as_its_kernels(fake):
    code = program().compile("cubin")
    assert fake.live("library") == 0
    kernel = code.get_kernel("scale")
    code.get_kernel(b"scale")
    del code
    gc.collect()
    assert fake.live("library") == 1
    assert kernel.num_arguments == 3
    del kernel
    assert (fake.live("library"), fake.bad_handles()) == (0, 0)


@on_fake_driver
def test_a_client_may_unload_the_handle_itself(fake):
    code = program().compile("cubin")
    assert driver.cuLibraryUnload(code.handle) == (0,)
    del code
    assert (fake.live("library"), fake.bad_handles()) == (0, 0)


@on_fake_driver
def test_kinds_reach_the_launch_through_a_pickle(fake):
    from cuda.core import Device, LaunchConfig, launch

    device = Device()
    device.set_current()
    code = pickle.loads(pickle.dumps(program(FILL).compile("cubin", ["fill<float>"])))
    launch(
        device.default_stream, LaunchConfig(grid=1, block=1), code.get_kernel("fill<float>"), 0, 2
    )
    assert fake.last_launch().arguments[1] == struct.pack("f", 2)


@on_fake_driver(version=12040)
def test_ptx_newer_than_the_driver_is_explained(fake):
    fake.fail_next("cuLibraryLoadData", driver.CUresult.CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    with pytest.raises(CUDAError, match=r"PTX 9\.9 .* CUDA 12\.4"):
        ObjectCode.from_ptx(b".version 9.9\n").get_kernel("k")
