"""Turns failed statuses into exceptions."""
