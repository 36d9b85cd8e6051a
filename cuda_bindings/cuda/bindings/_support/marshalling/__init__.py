"""Converts between Python objects and C values, and checks them."""
