"""Emitters: each turns the annotated model into one kind of file."""
