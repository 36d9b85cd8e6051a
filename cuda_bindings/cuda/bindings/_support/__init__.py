"""What the generated modules share. Private: cuda.core imports only `for_core`.

`errors` and `status_errors` stand outside the folders because stored pickles name them.
"""
