"""One module for each family of `s2v` commands, beside the `options` and `terminal` they share.

A module's `add_to` declares its commands' arguments, and names the function that runs each.
"""
