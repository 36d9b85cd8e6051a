"""Buffers and the memory resources that allocate them."""
