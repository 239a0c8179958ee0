"""Explain a score, filter by topic, and score models on labelled data."""
