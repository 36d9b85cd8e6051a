"""Turns CUDA's headers and our annotations into the sources of cuda.bindings."""
