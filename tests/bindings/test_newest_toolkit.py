"""What came with CUDA 13.3 to 13.5, where a role or a struct needs more than the sweeps try."""

import pytest

from cuda.bindings import driver, utils
from support.raising_fakes import on_each_fake
from support.recorder import read_number, recorded, write_bytes, write_number

needs_13_5 = pytest.mark.skipif(driver.CUDA_VERSION < 13050, reason="needs a build for CUDA 13.5")


@needs_13_5
@recorded("driver")
def test_a_location_is_written_for_each_started_region(module, fake):
    locations = [module.CUmemLocation() for _ in range(3)]
    with pytest.raises(ValueError, match="has 3 items, but 4 are needed"):
        module.cuMemGetLocationInfo(1 << 40, 301, 100, 0, locations)
    fake.during(lambda seen: seen.put("location_out", 1, 5, 1, 6, 1, 7, size=4))
    assert module.cuMemGetLocationInfo(1 << 40, 201, 100, 0, locations) == (0,)
    assert [location.id for location in locations] == [5, 6, 7]


@needs_13_5
@recorded("driver")
def test_a_batch_node_has_as_many_items_as_it_says(module, fake):
    node = module.CUgraphNodeParams()
    node.type = module.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEMCPY_BATCH
    node.memcpyBatch.set_dsts_srcs([1, 2], [3, 4])
    with pytest.raises(ValueError, match="dsts has 1 items, but srcs has 2"):
        node.memcpyBatch.set_dsts_srcs([9], [3, 4])
    with pytest.raises(ValueError, match="sizes has 0 items, but count is 2"):
        module.cuGraphAddNode_v3(1, None, None, 0, node)
    node.memcpyBatch.sizes = [8, 8]
    assert module.cuGraphAddNode_v3(1, None, None, 0, node)[0] == 0
    assert list(map(int, node.memcpyBatch.dsts)) == [1, 2]


@needs_13_5
@on_each_fake(["cufile"])
def test_vectored_io_stays_within_its_buffers(module, fake):
    vectors = module.IOVec(2)
    vectors[1].base_, vectors[1].len = bytearray(4), 5
    for given in vectors, [(bytearray(4), 5)]:
        with pytest.raises(ValueError, match="holds 4 bytes, but 5 are needed"):
            module.readv(0, given, 0)
    frozen = [(memoryview(b"abcd"), 4)]
    with pytest.raises(ValueError, match="read-only"):
        module.readv(0, frozen, 0)
    assert module.writev(0, frozen, 0) == 0
    assert fake.last.number("iovcnt") == 1


@needs_13_5
@on_each_fake(["nvml"])
def test_an_events_data_is_fetched_whatever_its_size(module, fake):
    fake.during(lambda seen: seen.put("set", 1 << 40))
    events = module.event_set_create()

    @fake.during
    def respond(seen):
        address = seen.number("params")
        write_number(address + 12, 4, 5)
        if not read_number(address, 8):
            return module.Return.ERROR_INSUFFICIENT_SIZE
        write_bytes(read_number(address, 8), b"a\0bcd")

    assert module.event_set_get_context_data_v1(events, 0) == b"a\0bcd"


@needs_13_5
@on_each_fake(["nvml"])
def test_a_buffer_inside_a_list_is_checked(module, fake):
    sample = module.NvlinkTelemetrySample_v1()
    sample.samples, sample.sample_count = bytearray(16), 2
    result = module.device_get_nv_link_telemetry_samples_v1(0, sample)
    assert result.telemetry_samples.samples == sample.samples != 0
    sample.sample_count = 3
    with pytest.raises(ValueError, match="holds 16 bytes, but 24 bytes are needed"):
        module.device_get_nv_link_telemetry_samples_v1(0, sample)


@pytest.mark.parametrize(
    ("options", "accepted"),
    [
        ([], True),
        (["-arch=compute_90", "-opt=3"], True),
        (["-arch=compute_1"], False),
        (["-x"], False),
    ],
)
def test_nvvm_says_whether_it_takes_options(options, accepted):
    assert utils.check_nvvm_compiler_options(options) is accepted


@pytest.mark.parametrize(
    ("text", "value"),
    [("0", False), ("0x0", False), (" Off", False), ("no", False), ("2", True), ("yes", True)],
)
def test_a_variable_is_a_switch(monkeypatch, text, value):
    monkeypatch.setenv("SWITCH", text)
    assert utils.envvar_bool("SWITCH", not value) is value
    monkeypatch.setenv("SWITCH", "")
    assert utils.envvar_bool("SWITCH", value) is value
