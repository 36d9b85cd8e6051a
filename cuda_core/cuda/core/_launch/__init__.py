"""Kernels, their arguments, and launching them."""
