import pytest

from cuda.core import Device


@pytest.fixture
def device():
    device = Device()
    device.set_current()
    return device
