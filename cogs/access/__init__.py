"""Decide who may see what, and which channels are indexed."""
