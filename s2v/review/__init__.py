"""Raids and reposts: what counts as a copy, when copies make a case, and groups of posts."""
