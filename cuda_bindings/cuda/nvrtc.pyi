from cuda.bindings.nvrtc import *  # noqa: F403
