"""What the generated modules share: the loader, the converters and the type tables. Private."""
