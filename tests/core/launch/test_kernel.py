import gc

import pytest

from cuda.bindings import driver
from cuda.core import Device, Kernel, LaunchConfig, launch
from cuda.core._launch.queries import KernelAttributes
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import compiled, declared, ready


def test_each_attribute_has_the_number_of_its_name():
    numbers = {n: a.number for n, a in vars(KernelAttributes).items() if hasattr(a, "number")}
    assert len(numbers) == 16
    for name, number in numbers.items():
        assert number == driver.CUfunction_attribute[f"CU_FUNC_ATTRIBUTE_{name.upper()}"]


@on_fake_driver
def test_attributes_follow_the_current_device_unless_indexed(fake):
    attributes = declared().attributes
    first = attributes[0]
    Device(1).set_current()
    assert (attributes.num_regs, first.num_regs) == (104, 4)


@on_fake_driver
def test_the_parameter_list_is_read_once(fake):
    stream, config = ready()
    kernel = declared("u8", "f64", 12)
    assert kernel.num_arguments == 3
    assert kernel.arguments_info == [(0, 1), (8, 8), (16, 12)]
    launch(stream, config, kernel, 1, 2, bytes(12))
    assert fake.calls("cuKernelGetParamInfo") == 3


@on_emulator
def test_from_handle_takes_types_from_its_module_and_keeps_it():
    stream, config = ready()
    original = declared("u32")
    kernel = Kernel.from_handle(int(original.handle), original._owner)
    assert {kernel} == {original}
    if hasattr(driver, "cuKernelGetLibrary"):
        with pytest.warns(UserWarning, match="does not belong"):
            Kernel.from_handle(int(original.handle), declared()._owner)
    del original
    gc.collect()
    with pytest.raises(TypeError, match=r"'probe'.*integer"):
        launch(stream, config, kernel, 0.5)
    with pytest.raises(ValueError, match="null"):
        launch(stream, config, Kernel.from_handle(0))
    with pytest.raises(TypeError, match="handle"):
        Kernel.from_handle("probe")


@pytest.mark.gpu
def test_real_attributes_and_occupancy():
    stream, _ = ready()
    kernel = compiled("""
        extern "C" __global__ void __launch_bounds__(256) reverse(char tag, float* out) {
            __shared__ float tile[256];
            tile[threadIdx.x] = out[threadIdx.x];
            __syncthreads();
            out[255 - threadIdx.x] = tile[255 - threadIdx.x * tag];
        }""").get_kernel("reverse")
    assert kernel.arguments_info == [(0, 1), (8, 8)]
    attributes, occupancy = kernel.attributes, kernel.occupancy
    assert (attributes.max_threads_per_block, attributes.shared_size_bytes) == (256, 1024)
    assert attributes.binary_version == int(Device().arch)
    properties = Device().properties
    blocks = occupancy.max_active_blocks_per_multiprocessor(256, 0)
    assert blocks == properties.max_threads_per_multiprocessor // 256
    best = occupancy.max_potential_block_size(0, 128)
    assert best.max_block_size <= 128 and best.min_grid_size % properties.multiprocessor_count == 0
    room = occupancy.available_dynamic_shared_memory_per_block(blocks, 256)
    assert 0 < room <= properties.max_shared_memory_per_multiprocessor // blocks
    if properties.cluster_launch:
        config = LaunchConfig(grid=8, block=256)
        assert occupancy.max_potential_cluster_size(config, stream=stream) >= 2
        config.cluster = 2
        assert occupancy.max_active_clusters(config, stream=stream) >= 1
