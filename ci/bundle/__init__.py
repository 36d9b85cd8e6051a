"""A folder that tests and measures this checkout on a machine with no network and no pixi."""
