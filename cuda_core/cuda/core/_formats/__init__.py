"""Reads cubins, PTX and mangled names. Nothing here needs a driver."""
