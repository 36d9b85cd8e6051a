import os
import subprocess
import sys
import uuid

import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, Device
from cuda.core.checkpoint import Process
from support.fake_driver import on_fake_driver

pytestmark = [
    pytest.mark.skipif(driver.CUDA_VERSION < 12080, reason="needs CUDA 12.8"),
    pytest.mark.linux("checkpointing"),
]


@on_fake_driver
def test_a_cycle(fake):
    process = Process(42)
    states = [process.state]
    for step in lambda: process.lock(250), process.checkpoint, process.restore, process.unlock:
        step()
        states.append(process.state)
    assert states == ["running", "locked", "checkpointed", "locked", "running"]
    assert (fake.log(), process.restore_thread_id) == (["lock 42 timeout 250"], 43)
    with pytest.raises(CUDAError, match=r"ILLEGAL_STATE.*cuCheckpointProcessUnlock"):
        process.unlock()


@on_fake_driver
def test_restoring_onto_other_gpus(fake):
    process = Process(42)
    process.lock()
    process.checkpoint()
    mapping = {str(uuid.UUID(int=1)): f"GPU-{uuid.UUID(int=2)}", uuid.UUID(int=2): uuid.UUID(int=1)}
    if driver.CUDA_VERSION < 13000:
        with pytest.raises(RuntimeError, match=r"CUDA 13\.0"):
            process.restore(mapping)
        return
    with pytest.raises(ValueError, match="'gpu0' in gpu_mapping"):
        process.restore({"gpu0": "gpu1"})
    process.restore(mapping)
    assert fake.log()[1:] == ["move 1 to 2", "move 2 to 1"]


@on_fake_driver(version=12040)
def test_an_old_driver_is_named_as_the_cause(fake):
    with pytest.raises(RuntimeError, match=r"12\.8"):
        Process(42).lock()


def test_mistakes():
    for pid, error in (0, ValueError), (-1, ValueError), (True, TypeError), ("1", TypeError):
        with pytest.raises(error, match="pid"):
            Process(pid)
    with pytest.raises(ValueError, match="timeout_ms"):
        Process(1).lock(-1)
    with pytest.raises(TypeError, match="gpu_mapping"):
        Process(1).restore([])


@pytest.mark.gpu
@pytest.mark.real_gpu("checkpoints")
@pytest.mark.beyond_sanitizer
def test_the_state_of_this_process_and_of_another():
    Device().set_current()
    assert Process(os.getpid()).state == "running"
    script = "from cuda.core import Device; Device().set_current(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        child.stdout.readline()
        process = Process(child.pid)
        assert process.state == "running"
        assert str(process.restore_thread_id) in os.listdir(f"/proc/{child.pid}/task")
        child.communicate(b"\n")
