"""Fit weights on text files. Nothing here ever reads the message store."""
