"""A child that is forked after CUDA has started."""

import pytest

from support.fake_driver import run_script
from support.fake_nvml import run_with_nvml

pytestmark = pytest.mark.linux("fork")


def test_a_forked_child_frees_nothing_and_is_told_to_spawn():
    result = run_with_nvml("""
        import gc, os, sys, warnings
        from cuda.core import CUDAError
        from support.core_calls import CALLS
        from support.core_samples import OWNERS, Samples, closer
        from support.fake_driver import FakeDriver

        warnings.simplefilter("ignore", DeprecationWarning)
        fake, samples = FakeDriver(), Samples()
        dropped = [Samples().new(name) for name in OWNERS]
        closed = [Samples().new(name) for name in OWNERS if name != "kernel_node"]
        calls = [Samples().prepare(source) for source in CALLS if "dot_print" not in source]
        if os.fork() == 0:
            del dropped
            gc.collect()
            for close in filter(None, map(closer, closed)):
                close()
            told = 0
            for call in calls:
                try:
                    call()
                except CUDAError as error:
                    assert "'spawn'" in str(error), error
                    told += 1
            print(fake.library.fake_calls_after_fork(), told > 100)
            sys.exit()
        print(os.wait()[1])
        samples["stream"].sync()
    """)
    assert result.stderr == ""
    assert result.stdout.split() == ["0", "True", "0"]


@pytest.mark.parametrize("imports_first", [True, False])
def test_a_child_is_told_of_the_fork_when_another_library_started_the_driver(imports_first):
    result = run_script(f"""
        import os
        from support.fake_driver import FakeDriver
        if {imports_first}:
            from cuda.core import Stream
        FakeDriver().library.cuInit(0)
        if not os.fork():
            from cuda.core import CUDAError, Device, Stream
            try:
                Stream.from_handle(64).sync() if {imports_first} else Device()
            except CUDAError as error:
                print("forked" in str(error), error.status.name, flush=True)
            os._exit(0)
        os.wait()
    """)
    assert (result.stdout, result.stderr) == ("True CUDA_ERROR_NOT_INITIALIZED\n", "")
