"""The headers of a compile: which it may read, their state, and our standard ones."""
