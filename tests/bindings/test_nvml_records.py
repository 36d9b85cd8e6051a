"""The struct classes of nvml and cufile, which need no library."""

import copy
import gc
import weakref

import numpy as np
import pytest

from cuda.bindings import nvml
from cuda.bindings._support.marshalling.records import Record, RecordArray


def test_dtypes():
    assert nvml.process_info_dtype == np.dtype(
        {
            "names": ["pid", "used_gpu_memory", "gpu_instance_id", "compute_instance_id"],
            "formats": ["u4", "u8", "u4", "u4"],
            "offsets": [0, 8, 16, 20],
        }
    )
    assert nvml.pci_info_dtype["bus_id"] == np.dtype(("i1", (32,)))
    assert nvml.field_value_dtype["value"] == nvml.value_dtype
    assert {offset for _, offset in nvml.value_dtype.fields.values()} == {0}


def test_every_struct_can_be_made_shown_and_read():
    values = [getattr(nvml, name) for name in nvml.__all__]
    classes = [v for v in values if isinstance(v, type) and issubclass(v, Record | RecordArray)]
    assert len(classes) > 80
    for cls in classes:
        record = cls()
        assert all(name in repr(record) for name in cls._dtype().names)
        for name in cls._dtype().names:
            setattr(copy.copy(record), name, getattr(record, name))
        assert record == cls() == cls.from_buffer(bytes(record))
        assert hash(record) == hash(cls())


def test_views_share_memory_and_keep_it_alive():
    data = np.zeros(1, nvml.memory_dtype)
    watch, memory = weakref.ref(data), nvml.Memory.from_data(data)
    memory.total = 5
    assert (data["total"][0], memory.ptr, int(memory)) == (5, data.ctypes.data, data.ctypes.data)
    assert nvml.Memory.from_ptr(memory.ptr, owner=data).ptr == memory.ptr
    private = nvml.Memory.from_ptr(memory.ptr)
    assert private.ptr != memory.ptr
    assert private == memory == copy.copy(memory)
    del data
    assert watch() is not None
    del memory
    gc.collect()
    assert watch() is None


def test_read_only_memory_is_never_written():
    source = nvml.ExcludedDeviceInfo()
    for record in (
        nvml.ExcludedDeviceInfo.from_buffer(bytes(source)),
        nvml.ExcludedDeviceInfo.from_ptr(source.ptr, readonly=True, owner=source),
    ):
        with pytest.raises(ValueError, match="read-only"):
            record.pci_info.bus = 1
        assert memoryview(record).readonly
    processes = nvml.ProcessInfo.from_buffer(bytes(48))
    with pytest.raises(ValueError, match="read-only"):
        processes.pid = 1
    with pytest.raises(ValueError, match="read-only"):
        processes.pid[0] = 1


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: nvml.Memory.from_buffer(b"x"), ValueError),
        (lambda: nvml.Memory.from_buffer(5), TypeError),
        (lambda: nvml.Memory.from_ptr(0), ValueError),
        (lambda: nvml.Memory.from_data(b"x"), TypeError),
        (lambda: nvml.Memory.from_data(np.zeros(2, nvml.memory_dtype)), ValueError),
        (lambda: nvml.ProcessInfo.from_data(np.zeros(2, nvml.memory_dtype)), ValueError),
        (lambda: nvml.ProcessInfo.from_data(np.zeros(4, nvml.process_info_dtype)[::2]), ValueError),
        (lambda: nvml.ProcessInfo.from_buffer(bytes(25)), ValueError),
        (lambda: nvml.ProcessInfo(-1), ValueError),
        (lambda: nvml.ProcessInfo(2)[2], IndexError),
        (lambda: nvml.ProcessInfo(0)[0], IndexError),
        (lambda: int(nvml.ProcessInfo(2)), TypeError),
    ],
)
def test_mistakes_raise(make, error):
    with pytest.raises(error):
        make()


def test_arrays():
    processes = nvml.ProcessInfo(3)
    processes.pid = [1, 2, 3]
    processes[-1].used_gpu_memory = 9
    processes[0] = processes[2]
    assert processes.pid.tolist() == processes["pid"].tolist() == [3, 2, 3]
    assert type(processes[1].pid) is int
    assert processes[1:].used_gpu_memory.tolist() == [0, 9]
    assert processes[::-2].pid.tolist() == [3, 3]
    assert len(processes[5:]) == processes[5:].pid.size == 0
    assert processes != processes[:1]
    assert np.frombuffer(processes, nvml.process_info_dtype)["pid"].tolist() == [3, 2, 3]


@pytest.mark.parametrize("wrong", [[1, 2.5], [1, -1], [1, 2, 3], "a"])
def test_a_refused_column_changes_nothing(wrong):
    processes = nvml.ProcessInfo(2)
    with pytest.raises((TypeError, ValueError, OverflowError), match="pid"):
        processes.pid = wrong
    assert processes == nvml.ProcessInfo(2)


def test_text_fields():
    info = nvml.PciInfo()
    info.bus_id = "é:0"
    assert info.bus_id == "é:0"
    with pytest.raises(ValueError, match="at most 31 bytes"):
        info.bus_id = "x" * 32
    assert nvml.PciInfo.from_buffer(b"x" * len(bytes(info))).bus_id == "x" * 32


def test_an_array_field_follows_its_count():
    hierarchy, chips = nvml.BridgeChipHierarchy(), nvml.BridgeChipInfo(2)
    chips.fw_version = [5, 6]
    hierarchy.bridge_chip_info = chips
    assert (hierarchy.bridge_count, hierarchy.bridge_chip_info) == (2, chips)
    with pytest.raises(ValueError, match="at most 128 items"):
        hierarchy.bridge_chip_info = nvml.BridgeChipInfo(129)
    hierarchy.bridge_count = 255
    assert len(hierarchy.bridge_chip_info) == 128


def test_a_nested_struct_must_be_one():
    with pytest.raises(ValueError, match="must be one struct, not 0"):
        nvml.GpuInstanceInfo().placement = nvml.GpuInstancePlacement(0)


def test_a_list_field_owns_its_items():
    details = nvml.ProcessDetailList_v1()
    details.proc_array = nvml.ProcessDetail_v1(2)
    details.proc_array[1].pid = 7
    details.num_proc_array_entries = 99
    assert copy.copy(details).proc_array.pid.tolist() == [0, 7]


def test_a_column_set_by_name_is_checked_like_a_field():
    processes = nvml.ProcessInfo(2)
    processes["pid"] = [3, 4]
    with pytest.raises(TypeError, match="pid must be a whole number"):
        processes["pid"] = 3.7
    assert processes.pid.tolist() == [3, 4]


@pytest.mark.skipif(not hasattr(nvml, "PerfMetricsSample"), reason="needs CUDA 13.5")
def test_each_struct_of_an_array_has_its_own_list():
    samples = nvml.PerfMetricsSample(2)
    samples[1].controller_data = nvml.PerfMetricControllerSample(2)
    samples[1].controller_data[1].controller_type = 7
    assert [list(items["controller_type"]) for items in samples.controller_data] == [[], [0, 7]]
    with pytest.raises(ValueError, match="takes 2 lists, not 1"):
        samples.controller_data = [nvml.PerfMetricControllerSample()]
