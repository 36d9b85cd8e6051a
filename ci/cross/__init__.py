"""Builds for another platform on linux-64, and runs the tests there under emulation."""
