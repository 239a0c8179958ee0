"""The page of `s2v serve`, which compares two sentences. It uses no config and no store."""
