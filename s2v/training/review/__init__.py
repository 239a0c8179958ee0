"""Train the classifier behind review."""
