"""Search by keywords: the index, a query's words, and other ways to read what was typed."""
