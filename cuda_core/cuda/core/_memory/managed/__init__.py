"""Memory that the driver migrates."""
