"""Every change to stored messages, and its way to each feature."""
