import os

import pytest


@pytest.fixture
def emulator_only():
    """For `gpu` tests of what a GPU lets pass, or does not survive."""
    if os.environ.get("CUDA_PYTHON_DEVICE") != "cpu":
        pytest.skip("tests the emulator alone: set CUDA_PYTHON_DEVICE=cpu")
