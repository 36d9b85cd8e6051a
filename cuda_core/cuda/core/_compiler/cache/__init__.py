"""Caches of compiled programs."""
