"""Builds the manual: `python -m ci.docs` writes the API reference, and mkdocs the site."""
