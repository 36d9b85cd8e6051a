"""Memory resources over the driver's pools."""
