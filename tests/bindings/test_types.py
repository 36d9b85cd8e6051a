"""Structs, handles and enums. None of this needs a driver."""

import copy
import ctypes
import enum
import gc
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda.bindings import driver, runtime
from cuda.bindings._support.marshalling.marshal import Field, Struct
from support.recorder import compile_c, model
from support.system import CUFILE

MODULES = pytest.mark.parametrize("module", [driver, runtime], ids=["driver", "runtime"])


def struct_classes(module):
    found = (getattr(module, name) for name in dir(module))
    return {cls for cls in found if isinstance(cls, type) and issubclass(cls, Struct)}


def fields_of(cls):
    return [field for field in vars(cls).values() if isinstance(field, Field)]


@MODULES
def test_sizes_and_offsets_are_the_c_compilers(module):
    library = model(module.__name__.rpartition(".")[2])
    claims = []

    def add(c_type, cls, path, offset):
        for field in fields_of(cls):
            member, value = f"{path}{field.name}", getattr(cls(), field.name)
            claims.append(f"offsetof({c_type}, {member}) == {offset + field.offset}")
            if type(value).__name__.startswith("anon_"):
                add(c_type, type(value), f"{member}.", offset + field.offset)

    for record in library.api.records.values():
        if not record.anonymous and hasattr(module, record.key):
            cls = getattr(module, record.key)
            c_type = f"{'union' if record.is_union else 'struct'} " * record.tagged + record.key
            claims.append(f"sizeof({c_type}) == {module.sizeof(cls)}")
            assert module.sizeof(cls) == record.size
            add(c_type, cls, "", 0)
    source = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    compile_c(source, library, "layout.so")
    assert len(claims) > 400


@MODULES
def test_every_field_survives_careless_values(module):
    careless = [None, -1, 2**64, 1.5, "x", b"", [1, 2], [None], (0, 0), object(), np.zeros(3)]
    for cls in struct_classes(module):
        for field in fields_of(cls):
            for value in careless:
                instance = cls()
                before = bytes(instance)
                try:
                    setattr(instance, field.name, value)
                except (TypeError, ValueError, OverflowError) as error:
                    assert f"{cls.__name__}.{field.name}" in str(error)
                    assert bytes(instance) == before
                else:
                    assert type(value) is not object
                    getattr(instance, field.name)


@MODULES
def test_any_bytes_can_be_shown_and_read(module):
    noise = np.random.default_rng(1)
    for cls in struct_classes(module):
        instance = cls()
        memoryview(instance)[:] = noise.bytes(module.sizeof(cls))
        assert repr(instance).startswith(f"{fields_of(cls)[0].name} :")
        for field in fields_of(cls):
            try:
                getattr(instance, field.name)
            except ValueError as error:
                assert field.name in str(error)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(-(2**65), 2**65))
def test_integer_fields_round_trip_or_refuse(number):
    for instance, name, low, high in [
        (driver.CUgraphEdgeData(), "from_port", 0, 2**8),
        (driver.CUmemLocation(), "id", -(2**31), 2**31),
        (driver.CUlaunchConfig(), "gridDimX", 0, 2**32),
        (driver.CUDA_MEMCPY3D(), "Height", 0, 2**64),
        (driver.CUgraphNodeParams(), "reserved2", -(2**63), 2**63),
    ]:
        for value in number, low, high - 1, low - 1, high:
            if low <= value < high:
                setattr(instance, name, value)
                assert getattr(instance, name) == value
            else:
                with pytest.raises(OverflowError):
                    setattr(instance, name, value)


def test_parts_keep_their_owner_alive():
    copy, config = driver.CUDA_MEMCPY3D(), driver.CUlaunchConfig()
    copy.dstDevice = 5
    config.attrs = [driver.CUlaunchAttribute()]
    config.attrs[0].value.clusterDim.x = 7
    pointer, cluster = copy.dstDevice, config.attrs[0].value.clusterDim
    config.attrs = []
    config.attrs = [driver.CUlaunchAttribute()]
    del copy, config
    gc.collect()
    _reuse_the_memory = [driver.CUDA_MEMCPY3D() for _ in range(100)]
    assert (int(pointer), cluster.x) == (5, 7)


def test_a_pointer_field_keeps_its_buffer_even_when_the_struct_is_copied():
    array = np.zeros(4)
    alive, address = weakref.ref(array), array.ctypes.data
    copy, node = driver.CUDA_MEMCPY3D(), driver.CUgraphNodeParams()
    copy.srcHost = array
    node.memcpy.copyParams = copy
    del array, copy
    assert alive() is not None
    assert node.memcpy.copyParams.srcHost == address
    node.memcpy.copyParams.srcHost = None
    assert alive() is None


def test_a_made_struct_keeps_its_buffer():
    array = np.zeros(4)
    alive, parameters = weakref.ref(array), runtime.cudaMemcpy3DParms()
    parameters.srcPtr = runtime.make_cudaPitchedPtr(array, 32, 4, 1)
    del array
    assert parameters.srcPtr.ptr == alive().ctypes.data


def test_kernel_parameters_in_a_field_outlive_their_tuple():
    node = driver.CUDA_KERNEL_NODE_PARAMS()
    node.kernelParams = ((41,), (ctypes.c_int,))
    driver.CUDA_KERNEL_NODE_PARAMS().kernelParams = ((0,), (ctypes.c_int,))
    first = ctypes.c_void_p.from_address(node.kernelParams).value
    assert ctypes.c_int.from_address(first).value == 41


def test_byte_fields():
    handle = driver.CUipcMemHandle()
    handle.reserved = bytes(range(128, 192))
    assert handle.reserved == ctypes.string_at(handle.getPtr(), 64) == bytes(range(128, 192))
    with pytest.raises(ValueError, match="exactly 64 bytes, not 3"):
        handle.reserved = b"abc"
    properties = runtime.cudaDeviceProp()
    properties.name = b"GPU"
    assert properties.name == b"GPU"


def test_a_misspelled_field_is_an_error():
    with pytest.raises(AttributeError):
        driver.CUlaunchConfig().gridDimx = 1


def test_layout_details():
    assert all(driver.CUtensorMap().getPtr() % 64 == 0 for _ in range(20))
    assert runtime.cudaKernelNodeParams().gridDim.z == 1
    original = driver.CUmemLocation()
    driver.CUmemLocation(_ptr=original.getPtr()).id = 3
    assert original.id == 3


def test_equal_values_compare_and_hash_equal():
    for make in driver.CUdeviceptr, driver.CUdevice, driver.CUstream, driver.CUhostFn:
        assert len({make(5), make(init_value=5), make(6)}) == 2
    assert len({driver.CUstream(5), runtime.cudaStream_t(5)}) == 1
    assert driver.CUstream(5) != driver.CUevent(5)
    assert driver.CUstream(5) != 5
    assert len({driver.CUuuid(), driver.CUuuid()}) == 1


def test_a_handle_can_be_written_through_its_address():
    pointer = driver.CUdeviceptr()
    ctypes.c_uint64.from_address(pointer.getPtr()).value = 2**63 + 1
    assert int(pointer) == int(driver.CUdeviceptr(_ptr=pointer.getPtr())) == 2**63 + 1
    assert int(driver.CUdevice(-1)) == -1
    assert runtime.cudaStream_t(3).__cuda_stream__() == (0, 3)


def test_enums():
    member = driver.CUresult["CUDA_ERROR_OUT_OF_MEMORY"]
    assert isinstance(member, enum.IntEnum)
    assert member is driver.CUresult(2) is pickle.loads(pickle.dumps(member))
    unlisted = pickle.loads(pickle.dumps(driver.CUDA_MEMCPY3D().srcMemoryType))
    assert (type(unlisted), unlisted) == (driver.CUmemorytype, 0)
    with pytest.raises(ValueError, match="987"):
        driver.CUresult(987)


@pytest.mark.parametrize("name", ["CUresult", "CUdevice_attribute"])  # the second has aliases
def test_enums_are_built_as_the_standard_library_builds_them(name):
    def state(cls):
        members = {key: {**vars(m), "__objclass__": 0} for key, m in cls.__members__.items()}
        tables = {k: v for k, v in vars(cls).items() if isinstance(v, (int, list, dict))}
        return members, tables, list(cls)

    ours = getattr(driver, name)
    pairs = [(key, int(member)) for key, member in ours.__members__.items()]
    assert state(ours) == state(ours.__base__(name, pairs))


@pytest.mark.parametrize("number", [0, 1, True, 2**30 - 1, 2**30, 2**31 - 1, -1, -(2**31)])
def test_setting_a_field_leaves_its_neighbours(number):
    properties = driver.CUmemPoolProps()
    before = ctypes.string_at(properties.getPtr(), driver.sizeof(driver.CUmemPoolProps))
    properties.location.id = 5
    properties.location.id = number
    start = type(properties).location.offset + type(properties.location).id.offset
    expected = before[:start] + number.to_bytes(4, "little", signed=True) + before[start + 4 :]
    assert ctypes.string_at(properties.getPtr(), len(before)) == expected
    with pytest.raises(AttributeError, match="identity"):
        properties.location.identity = number


@MODULES
def test_the_modules_of_inner_loops_are_plain_ones(module):
    assert type(module) is type(sys) and "__getattr__" not in vars(module)
    assert set(module.__all__) == {name for name in dir(module) if not name.startswith("_")}


def test_importing_the_other_modules_builds_no_class():
    code = f"""
from cuda.bindings import {", ".join([*CUFILE, "nvml", "nvrtc"])}
from cuda.bindings._support.marshalling import marshal
print(marshal.Struct.__subclasses__(), marshal.Handle.__subclasses__()[1:], "nvrtcResult" in vars(nvrtc))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] [] False\n"


def test_enums_behave_as_the_standard_librarys_do():
    def behaviour(cls):
        member = cls["CUDA_ERROR_NOT_READY"]
        with pytest.raises(AttributeError, match="reassign"):
            cls.CUDA_SUCCESS = 1
        with pytest.raises(AttributeError, match="NO_SUCH_MEMBER"):
            cls.NO_SUCH_MEMBER  # noqa: B018
        with pytest.raises(TypeError, match="extend"):
            type(cls)("More", (cls,), type(cls).__prepare__("More", (cls,)))
        texts = repr(cls), repr(member), str(member), f"{member}", f"{member:>5}", cls.__qualname__
        numbers = hash(member), member + 1, member | 1, -member, bool(cls(0)), len(cls)
        found = member in cls, member is cls.CUDA_ERROR_NOT_READY, copy.deepcopy(member) is member
        return texts, numbers, found, member.name, member.value, {*dir(cls), *dir(member), "_codec"}

    pairs = [(key, int(member)) for key, member in driver.CUresult.__members__.items()]
    assert behaviour(driver.CUresult) == behaviour(driver.CUresult.__base__("CUresult", pairs))


def test_attributes_of_an_enum_are_never_stale(monkeypatch):
    enums = [value for value in vars(driver).values() if isinstance(value, enum.EnumType)]
    for cls in enums * 2:
        for name, member in cls.__members__.items():
            assert getattr(cls, sys.intern(name)) is member
    for member in list(driver.CUresult)[:2]:
        monkeypatch.setattr(driver.CUresult, "favourite", member, raising=False)
        assert driver.CUresult.favourite is member


@pytest.mark.parametrize("base", [driver.CUDA_MEMCPY3D, driver.CUstream])
def test_subclasses_and_their_instances_are_freed(base):
    references = sys.getrefcount(base)

    class Mine(base):
        pass

    instances = [cls() for cls in (base, Mine) for _ in range(100)]
    instances[-1].cycle = instances
    watched = weakref.ref(Mine)
    del Mine, instances
    for _ in range(2):
        gc.collect()
    assert watched() is None and sys.getrefcount(base) == references


@pytest.mark.parametrize("kind", [list, tuple, np.array, lambda zeros: range(2**40)])
def test_more_items_than_the_limit_are_refused_whatever_holds_them(kind):
    items = kind(bytearray(2**24 + 1))
    with pytest.raises(ValueError, match="attrs has more than 16777216 items"):
        driver.CUlaunchConfig().attrs = items


@pytest.mark.parametrize(
    "cls", [driver.CUDA_CONDITIONAL_NODE_PARAMS, runtime.cudaConditionalNodeParams]
)
def test_a_new_conditional_node_has_null_bodies(cls):
    node = cls()
    assert node.phGraph_out == []
    node.size = 2
    assert [int(body) for body in node.phGraph_out] == [0, 0]
    node.size = 2**32 - 1
    assert "phGraph_out : []" in repr(node)


@pytest.mark.linux("EGL")
def test_an_item_of_an_array_field_is_a_copy():
    frame = runtime.cudaEglFrame()
    planes = frame.frame.pPitch
    planes[0].pitch = 4
    assert (planes[0].pitch, frame.frame.pPitch[0].pitch) == (4, 0)
    frame.frame.pPitch = planes
    assert frame.frame.pPitch[0].pitch == 4
    frame = runtime.cudaEglFrame()
    arrays = frame.frame.pArray
    frame.frame.pArray = [5, 6, 7]
    assert [int(array) for array in arrays] == [0, 0, 0]


@pytest.mark.parametrize(
    ("content", "name"), [(b"a" * 256, b"a" * 256), (b"gpu\0".ljust(256), b"gpu")]
)
def test_a_text_field_takes_bytes_of_its_whole_size(content, name):
    properties = runtime.cudaDeviceProp()
    properties.name = content
    assert properties.name == name
