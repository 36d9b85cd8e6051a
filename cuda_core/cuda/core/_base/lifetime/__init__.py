"""Who owns a handle, and when it is freed."""
