"""Reply suggestions: offering earlier answers, and managing them."""
