"""Compiling and linking: programs, their options, and the code that comes out."""
