"""`/similar` and `/compare`."""
