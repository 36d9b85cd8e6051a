"""Errors, the state of the process, driver calls and checks of arguments."""
