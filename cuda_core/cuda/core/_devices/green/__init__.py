"""Green contexts: parts of a device."""
