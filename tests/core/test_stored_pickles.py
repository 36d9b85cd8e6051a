"""Pickles that users keep must open in every later release."""

import dataclasses
import enum
import importlib
import pickle
import pickletools

import pytest

from cuda import core
from cuda.core import _pickles, graph, system, texture, utils
from cuda.core._arrays.tensor_map import TensorMapSwizzle
from cuda.core._launch.queries import ParamInfo
from cuda.core._memory.pools.ipc import PoolBufferDescriptor
from cuda.core._memory.virtual.ipc import VirtualMemoryFabricBufferDescriptor
from cuda.core.system._records import FieldValue, FieldValues, MemoryInfo
from support.fake_driver import on_fake_driver

# The stored samples are pickles of protocol 0, with | for a line end.
# The first release reads them. Never change one: add another.
HANDLE = bytes(range(64))
BYTES = "c_codecs|encode|(V" + "".join(f"\\u{byte:04x}" for byte in HANDLE) + "|Vlatin1|tR"
CALL = "ccuda.core._pickles|call|(I1|V"
BLANK = "ccuda.core._pickles|blank|(I1|V"
DEVICE = f"{CALL}Device|I0|tR"
EVENT_DESCRIPTOR = (
    f"{BLANK}IPCEventDescriptor|tR(dV_data|{BYTES}sV_blocking_sync|I01|sV_device_uuid|Vid|sb"
)


def record(module, name, fields):
    return f"ccopy_reg|_reconstructor|(c{module}|{name}|c__builtin__|object|NtR(d{fields}b"


STORED = {
    record("cuda.core", "ProgramOptions", "Vname|Vk.cu|sVarch|Vsm_80|sVftz|I01|s"): (
        core.ProgramOptions(name="k.cu", arch="sm_80", ftz=True)
    ),
    record("cuda.core", "LinkerOptions", "Varch|Vsm_80|s"): core.LinkerOptions(arch="sm_80"),
    record("cuda.core", "StreamOptions", "Vpriority|I-1|s"): core.StreamOptions(priority=-1),
    record("cuda.core.graph", "GraphCompleteOptions", "Vdevice_launch|I01|s"): (
        graph.GraphCompleteOptions(device_launch=True)
    ),
    "ccuda.core.utils|MemcpySrcAccessOrder|(Vany|tR": utils.MemcpySrcAccessOrder.ANY,
    "ccuda.core|Host|(I1|tR": core.Host(1),
    "c__builtin__|getattr|(ccuda.core|Host|Vnuma_current|tR(tR": core.Host.numa_current(),
    f"{CALL}LaunchConfig|(I2|I3|I1|tN(I32|I1|I1|tI8|I00|I00|NI0|tR": (
        core.LaunchConfig(grid=(2, 3), block=32, shmem_size=8)
    ),
    f"{CALL}TensorMapSwizzle|I2|tR": TensorMapSwizzle.SWIZZLE_64B,
    f"{CALL}ParamInfo|I8|I4|tR": ParamInfo(8, 4),
    f"{CALL}FieldValues|(ttR": FieldValues(),
    f"{BLANK}MemoryInfo|tR(dVfree|I1|sVtotal|I2|sVused|I3|sVreserved|I4|sb": MemoryInfo(1, 2, 3, 4),
    f"{BLANK}PoolBufferDescriptor|tR(dVsize|I9|sV_data|{BYTES}sV_pool|Nsb": (
        PoolBufferDescriptor(9, HANDLE, None)
    ),
    f"{BLANK}VirtualMemoryFabricBufferDescriptor|tR"
    f"(dVsizes|(I9|tsVsize|I9|sVhandles|({BYTES}tsVowner_uuid|Nsb": (
        VirtualMemoryFabricBufferDescriptor.from_handles([HANDLE], [9])
    ),
}


def opened(sample):
    return pickle.loads(sample.replace("|", "\n").encode() + b".")


def private_paths(value):
    """The private modules that a pickle names, apart from the one that takes a format."""
    steps = pickletools.genops(pickle.dumps(value, 2, fix_imports=False))
    modules = {argument.split()[0] for step, argument, _ in steps if step.name == "GLOBAL"}
    return {name for name in modules if "._" in name} - {"cuda.core._pickles"}


@pytest.mark.parametrize("sample", STORED, ids=lambda sample: type(STORED[sample]).__name__)
def test_a_stored_value_opens_and_a_new_one_names_nothing_private(sample):
    value = STORED[sample]
    for copy in opened(sample), pickle.loads(pickle.dumps(value)):
        assert (type(copy), copy) == (type(value), value)
    assert not private_paths(value)


def test_a_stored_disk_cache_opens(tmp_path):
    utils.FileStreamProgramCache(tmp_path)["a"] = b"code"
    fields = f"V_limit|NsV_folder|V{tmp_path}|sV_swept|I00|s"
    cache = opened(record("cuda.core.utils", "FileStreamProgramCache", fields))
    assert cache["a"] == pickle.loads(pickle.dumps(cache))["a"] == b"code"
    assert not private_paths(cache)


@pytest.mark.parametrize("package", [core, graph, texture, utils])
def test_every_public_class_of_values_goes_by_its_public_path(package):
    classes = [
        value
        for value in (getattr(package, name) for name in package.__all__)
        if isinstance(value, type)
        and (dataclasses.is_dataclass(value) or issubclass(value, (enum.Enum, Exception)))
    ]
    assert classes
    assert [cls for cls in classes if private_paths(cls)] == []


def test_every_versioned_name_is_at_its_home():
    for name, home in _pickles._HOMES.items():
        assert getattr(importlib.import_module(f"cuda.core.{home}"), name).__name__ == name
    fields = FieldValues([FieldValue(1, 0, 2, 3, 0, 4.5)])
    assert pickle.loads(pickle.dumps(fields)).get_all_values() == [4.5]


def test_a_pickle_from_a_later_release_says_so():
    with pytest.raises(ValueError, match=r"Device was pickled in format 2.*upgrade"):
        opened(DEVICE.replace("I1", "I2"))
    with pytest.raises(ValueError, match="cannot unpickle a Novelty: upgrade"):
        opened(f"{CALL}Novelty|tR")


def test_nvmls_handle_is_never_pickled():
    with pytest.raises(TypeError, match="uuid"):
        pickle.dumps(system.Device._from_handle(1))


@pytest.mark.linux("sharing by file descriptor")
@on_fake_driver
def test_devices_and_what_processes_share(fake):
    device = opened(DEVICE)
    assert device is core.Device(0)
    device.set_current()
    assert opened(f"{CALL}open_event|{EVENT_DESCRIPTOR}tR").ipc_descriptor._data == HANDLE

    stream = device.create_stream()
    event = stream.record(options=core.EventOptions(ipc_enabled=True))
    pool = core.DeviceMemoryResource(device, core.DeviceMemoryResourceOptions(ipc_enabled=True))
    stored_pool = (
        "c__builtin__|getattr|(ccuda.core|DeviceMemoryResource|Vfrom_registry|tR"
        f"({record('uuid', 'UUID', f'Vint|L{pool.uuid.int}L|s')}tR"
    )
    empty = f"{BLANK}PoolBufferDescriptor|tR(dVsize|I0|sV_data|c__builtin__|bytes|(tRsV_pool|Nsb"
    assert opened(f"{CALL}rebuild_buffer|{stored_pool}{empty}tR").memory_resource is pool

    pinned = core.PinnedMemoryResource(core.PinnedMemoryResourceOptions(ipc_enabled=True))
    buffer, virtual = pool.allocate(64, stream=stream), core.VirtualMemoryResource(device)
    assert not private_paths([device, event, pool, pinned, buffer, virtual])
