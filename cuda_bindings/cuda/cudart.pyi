from cuda.bindings.runtime import *  # noqa: F403
