"""One module for each compiler and linker."""
