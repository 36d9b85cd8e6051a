"""Exit, fork and Ctrl-C with a real driver."""

import pytest

from support.kernels import run_python

ON_GPU = """
import gc, os, signal, sys, threading, time, warnings
from cuda.core import *
from support.memory import fill_late, start
device, stream = start()
buffer = device.allocate(4, stream=stream)
"""


@pytest.mark.linux("fork")
@pytest.mark.gpu
def test_a_real_fork():
    result = run_python(f"""{ON_GPU}
warnings.simplefilter("ignore", DeprecationWarning)
event, pinned = stream.record(), LegacyPinnedMemoryResource().allocate(4)
if os.fork() == 0:
    for use in Device, lambda: device.allocate(8, stream=stream), stream.sync:
        try:
            use()
        except CUDAError as error:
            print("spawn" in str(error), flush=True)
    del event, pinned
    buffer.close(), stream.close()
    os._exit(0)
print(os.wait()[1])
buffer.fill(7, stream=stream)
buffer.copy_to(pinned, stream=stream)
stream.sync()
print(bytes(pinned).hex())
""")
    assert (result.stdout.split(), result.stderr) == (["True"] * 3 + ["0", "07070707"], "")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "queue",
    [
        "host_launch(stream, ran)",
        "definition.callback(ran); executable = definition.instantiate(); executable.launch(stream)",
    ],
)
def test_exit_waits_for_real_host_functions(queue):
    result = run_python(f"""{ON_GPU}
from cuda.core.graph import GraphDefinition
from support.kernels import compiled
definition, ran = GraphDefinition(), lambda: print("ran")
source = 'extern "C" __global__ void nap() {{ for (int i = 0; i < 5000; i++) __nanosleep(500000); }}'
launch(stream, LaunchConfig(grid=1, block=1), compiled(source).get_kernel("nap"))
{queue}
""")
    assert (result.returncode, result.stdout) == (0, "ran\n"), result.stderr


@pytest.mark.gpu
@pytest.mark.real_gpu("a fault that ends the context")
@pytest.mark.faults_gpu
def test_exit_ends_when_a_real_fault_keeps_a_host_function_from_running():
    result = run_python(f"""{ON_GPU}
from support.kernels import compiled
source = 'extern "C" __global__ void fail(volatile char* go) {{ while (!*go); __trap(); }}'
flag = LegacyPinnedMemoryResource().allocate(1)
go = memoryview(flag)
go[0] = 0
host_launch(stream, lambda: None)  # The first one starts a thread, which may wait for the GPU.
kernel = compiled(source).get_kernel("fail")  # Unloading it would wait for the GPU.
launch(stream, LaunchConfig(grid=1, block=1), kernel, flag.handle)
host_launch(stream, lambda: print("ran"))
go[0] = 1
""")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert "can never run" in result.stderr


@pytest.mark.gpu
@pytest.mark.real_gpu("a wait that Ctrl-C cannot end")
def test_ctrl_c_during_a_real_wait():
    result = run_python(f"""import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
{ON_GPU}
def press():
    for _ in range(2):
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
fill_late(stream, buffer, 1, 5)
host_launch(stream, lambda: time.sleep(1))  # under a debugger, the kernel may be over already
threading.Thread(target=press).start()
try:
    stream.sync()
except KeyboardInterrupt:
    print("interrupted")
from support.memory import download
print(download(buffer, stream)[0])
""")
    assert result.stdout.split() == ["interrupted", "5"], result.stderr
    assert "waiting for the GPU" in result.stderr


@pytest.mark.gpu
@pytest.mark.threads
def test_real_host_functions_deadlock_with_nothing():
    result = run_python(f"""{ON_GPU}
import faulthandler
faulthandler.dump_traceback_later(60, exit=True)
sys.setswitchinterval(1e-5)
def owners():
    own = device.create_stream()
    pinned = LegacyPinnedMemoryResource().allocate(4, stream=stream)
    pool = DeviceMemoryResource(0, {{"max_size": 1 << 21}})
    return [own, own.record(), pinned, device.allocate(4, stream=own), pool]
def callback(box):
    time.sleep(0.001)
    box.clear()
    calls.append(None)
def work():
    Device().set_current()
    for _ in range(10):
        host_launch(stream, lambda box=owners(): callback(box))
        Device(), owners(), device.properties.warp_size
calls, threads = [], [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
stream.sync()
print(len(calls))
""")
    assert (result.stdout, result.stderr) == ("40\n", "")


@pytest.mark.gpu
def test_a_real_pool_that_runs_out_leaves_the_context_usable():
    result = run_python(f"""{ON_GPU}
try:
    device.allocate(1 << 42, stream=stream)
except CUDAOutOfMemoryError as error:
    print("still usable" in str(error))
from support.memory import download
buffer.fill(1, stream=stream)
print(hex(download(buffer, stream)[0]))
""")
    assert (result.stdout.split(), result.stderr) == (["True", "0x1010101"], "")
