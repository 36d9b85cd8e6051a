"""Reads, views and exports arrays."""
