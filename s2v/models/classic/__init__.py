"""Plain Word2Vec and Doc2Vec, from word-vector files and trained folders."""
