"""Where pickles made with NVIDIA's package look for ObjectCode."""

from cuda.core._compiler.object_code import ObjectCode

__all__ = ["ObjectCode"]
