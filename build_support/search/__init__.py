"""Links to the modules with which the bindings, too, look for a toolkit."""
