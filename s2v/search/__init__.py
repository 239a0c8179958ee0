"""Find the texts nearest to a query, in a server's store or in a list."""
