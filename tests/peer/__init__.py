"""Runs the same programs on our packages and on NVIDIA's, and compares what they do."""
