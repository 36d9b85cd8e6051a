from cuda.bindings.driver import *  # noqa: F403
