"""Everything that is kept on disk, and all of s2v's SQL."""
