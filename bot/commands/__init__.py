"""One module for each family of `s2v` commands."""
