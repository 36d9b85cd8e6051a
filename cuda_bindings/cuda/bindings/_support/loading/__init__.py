"""Finds the CUDA libraries, and the functions in them."""
