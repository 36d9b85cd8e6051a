"""cuda.bindings.cudla, on the fake of tests/fakes/cudla and on NVIDIA's library with no accelerator."""

import functools
import os
import subprocess

import numpy as np
import pytest

from support.child import in_a_child, in_child
from support.fake_driver import TESTS, toolkit_include

cudla = pytest.importorskip("cuda.bindings.cudla", reason="only toolkits for Arm have cuDLA")
Kind = cudla.ModuleAttributeType


def _run(test, library):
    os.environ["CUDA_PYTHON_CUDLA_LIBRARY"] = str(library)
    device = cudla.create_device(0, cudla.Mode.CUDA_DLA)
    test(device, cudla.module_load_from_memory(device, b"net", 3, 0))


@pytest.fixture(scope="module")
def fake(tmp_path_factory):
    library = tmp_path_factory.mktemp("cudla") / "libcudla.so.1"
    command = [os.environ.get("CC", "gcc"), "-shared", "-fPIC", TESTS / "fakes/cudla/cudla.c"]
    subprocess.run([*command, "-I", toolkit_include(), "-o", library], check=True)
    return library


def on_fake_cudla(test):
    def prepare(fake):
        return functools.partial(_run, library=fake)

    return in_child(test, prepare, provided={"device", "module"}, extra={"fake"})


@on_fake_cudla
def test_a_device_answers(device, module):
    assert (cudla.get_version(), cudla.device_get_count()) == (1005000, 1)
    attribute = cudla.device_get_attribute(device, cudla.DevAttributeType.DEVICE_VERSION)
    assert attribute.device_version == 0x20000
    with pytest.raises(cudla.CudlaError, match=r"ERROR_INVALID_DEVICE \(8\)") as raised:
        cudla.create_device(1, 0)
    assert raised.value.status == cudla.Status.ErrorInvalidDevice


@on_fake_cudla
def test_the_last_error_is_returned_and_not_raised(device, module):
    assert cudla.get_last_error(device) == cudla.Status.SUCCESS
    cudla.set_task_timeout_in_ms(device, 1)
    assert cudla.get_last_error(device) == cudla.Status.ERROR_DLA_ERR_ENGINE_TIMEOUT
    with pytest.raises(cudla.CudlaError, match="ENGINE_TIMEOUT"):
        cudla.check_status(cudla.get_last_error(device))


@on_fake_cudla
def test_a_module_describes_its_tensors(device, module):
    assert cudla.module_get_attributes(module, Kind.NUM_INPUT_TENSORS) == 2
    assert cudla.module_get_attributes(module, Kind.NUM_OUTPUT_TASK_STATISTICS) == 3
    inputs = cudla.module_get_attributes(module, Kind.INPUT_TENSOR_DESCRIPTORS)
    found = [(each.name, each.size_, each.n, each.stride[7]) for each in inputs]
    assert found == [("net in 0", 8, 1, 9), ("net in 1", 8, 2, 9)]
    [output] = cudla.module_get_attributes(module, Kind.OUTPUT_TENSOR_DESCRIPTORS)
    assert output.name == "net out 0"
    statistics = cudla.module_get_attributes(module, Kind.OUTPUT_TASK_STATISTICS_DESCRIPTORS)
    assert statistics[2].name == "net stat 2"
    with pytest.raises(ValueError, match="attribute 6"):
        cudla.module_get_attributes(module, 6)


@on_fake_cudla
def test_a_task_carries_its_lists_and_their_lengths(device, module):
    memory = np.array([3, 4, 0], np.uint64)
    first, second, result = (cudla.mem_register(device, memory[i:], 8, 0) for i in range(3))
    events, task = cudla.WaitEvents(), cudla.Task()
    events.pre_fences = [cudla.Fence(), cudla.Fence()]
    task.module_handle, task.wait_events = module, events.ptr
    task.input_tensor, task.output_tensor = [first, second], [result]
    assert list(task.input_tensor) == [first, second]
    cudla.submit_task(device, task, 1, 4096, 0)
    assert memory[2] == 3 + 4 + 200 + 4096
    cudla.mem_unregister(device, result)


@on_fake_cudla
def test_short_buffers_and_dead_handles_are_refused(device, module):
    with pytest.raises(ValueError, match="p_module"):
        cudla.module_load_from_memory(device, b"net", 4, 0)
    with pytest.raises(ValueError, match="ptr_to_tasks"):
        cudla.submit_task(device, cudla.Task(), 2, 0, 0)
    cudla.module_unload(module, 0)
    with pytest.raises(ValueError, match="h_module"):
        cudla.module_get_attributes(module, Kind.NUM_INPUT_TENSORS)
    cudla.destroy_device(device)
    with pytest.raises(ValueError, match="dev_handle"):
        cudla.destroy_device(device)


@pytest.mark.skipif(os.path.exists("/etc/nv_tegra_release"), reason="a Jetson may have one")
@in_a_child
def test_nvidias_library_is_found_and_says_that_there_is_no_accelerator():
    try:
        cudla.device_get_count()
    except cudla.CudlaError as error:
        assert error.status == cudla.Status.ERROR_DRIVER_NOT_FOUND
    except RuntimeError as error:
        pytest.skip(str(error))
    else:
        pytest.fail("it found one")
