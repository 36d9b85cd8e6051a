"""Memory from the driver's virtual memory calls."""
