"""The options of compilers and linkers, and their flags."""
