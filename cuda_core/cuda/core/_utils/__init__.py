"""Helpers that other packages import by these names."""
