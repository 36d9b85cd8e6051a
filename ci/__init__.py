"""The programs behind the pixi tasks. None of this is installed."""
