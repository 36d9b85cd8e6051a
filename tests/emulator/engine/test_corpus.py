"""The corpus gives its references' results, raises no check, and leaves the same bits as on a GPU."""

import os
import pickle
import subprocess
import sys

import pytest

from cuda.core import Device
from cuda.core._utils.cuda_utils import CUDAError
from emulator.engine.corpus import GROUPS
from emulator.engine.corpus.cases import Case, assert_near, assert_same

pytestmark = pytest.mark.gpu
# A test takes a whole group, so that parallel workers do not each compile all of them.
each_group = pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.name)

SAVE = """
import pickle, sys
from cuda.core import Device
from emulator.engine.corpus import GROUPS
(group,) = (group for group in GROUPS if group.name == sys.argv[1])
pickle.dump((Device().name, {case.name: case.run() for case in group.cases}), sys.stdout.buffer)
"""


def check_each(group, check):
    assert group.code
    failures = []
    for case in group.cases:
        try:
            check(case)
        except (AssertionError, CUDAError) as error:
            failures.append(f"{case}: {error}")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@each_group
def test_results_are_those_of_the_references(group):
    check_each(group, Case.run)


@pytest.mark.real_gpu("it is compared with the emulator")
@each_group
def test_bits_are_those_of_a_gpu(group):
    paths = filter(None, sys.path)
    environment = {**os.environ, "CUDA_PYTHON_DEVICE": "cpu", "PYTHONPATH": os.pathsep.join(paths)}
    saved = subprocess.check_output([sys.executable, "-P", "-c", SAVE, group.name], env=environment)
    name, emulated = pickle.loads(saved)
    assert name != Device().name

    def compare(case):
        for ours, real in zip(emulated[case.name], case.run(), strict=True):
            if case.tolerance:
                assert_near(ours, real, case.tolerance)
            else:
                assert_same(ours, real)

    check_each(group, compare)
