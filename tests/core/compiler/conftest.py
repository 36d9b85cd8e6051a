import pytest

from cuda.bindings import nvrtc
from cuda.core import Device


@pytest.fixture
def no_preload(monkeypatch):
    """nvcc crashes if it inherits a preloaded sanitizer."""
    monkeypatch.delenv("LD_PRELOAD", raising=False)


@pytest.fixture
def passes(monkeypatch):
    """The flags of each run of NVRTC."""
    calls, real = [], nvrtc.nvrtcCompileProgram
    monkeypatch.setattr(nvrtc, "nvrtcCompileProgram", lambda *a: calls.append(a[2]) or real(*a))
    return calls


@pytest.fixture
def compiles(monkeypatch):
    """The runs of NVRTC that make code, and not those that only ask for types."""
    calls, real = [], nvrtc.nvrtcCompileProgram

    def record(*arguments):
        if b"--device-debug" not in arguments[2]:
            calls.append(arguments[2])
        return real(*arguments)

    monkeypatch.setattr(nvrtc, "nvrtcCompileProgram", record)
    return calls


@pytest.fixture
def device():
    device = Device()
    device.set_current()
    return device
