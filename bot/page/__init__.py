"""The page of `s2v serve`, which compares sentences and searches files. It uses no store."""
