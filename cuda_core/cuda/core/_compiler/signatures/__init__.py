"""Asks the compiler for the exact parameter types of the kernels that it compiles."""
