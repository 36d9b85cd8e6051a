"""Calls that cross threads: callbacks from CUDA, and handles that threads share."""
