"""What works and what raises after a kernel has faulted."""

import os
import sys
import warnings

from cuda.core import CUDAError, CUDAWarning
from support.core_calls import CALLS
from support.core_samples import OWNERS, Samples, closer
from support.fake_nvml import on_fake_nvml

ILLEGAL_ADDRESS = 700


@on_fake_nvml
def test_after_a_kernel_fault_every_error_says_that_the_context_is_lost(fake, tmp_path):
    os.chdir(tmp_path)
    warnings.simplefilter("ignore", CUDAWarning)
    told = 0
    for source in CALLS:
        call = Samples().prepare(source)
        fake.fail_always(ILLEGAL_ADDRESS)
        try:
            call()
        except CUDAError as error:
            assert "no longer be used: restart the process" in str(error), source
            told += 1
        fake.fail_always(0)
    assert told > 100


@on_fake_nvml
def test_after_a_kernel_fault_objects_close_once_or_warn(fake):
    unraisable = []
    sys.unraisablehook = unraisable.append
    warnings.simplefilter("ignore", CUDAWarning)
    for name in sorted(OWNERS.keys() - {"kernel_node"}):
        samples = Samples()
        closed, dropped = samples.new(name), samples.new(name)
        fake.fail_always(ILLEGAL_ADDRESS)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            del dropped
            if close := closer(closed):
                try:
                    close()
                except CUDAError as error:
                    assert "no longer be used" in str(error)
                assert closed.is_closed, name
                close()
        assert all("no longer be used" in str(warning.message) for warning in caught), name
        assert [failure.exc_value for failure in unraisable] == [], name
        fake.fail_always(0)
