"""Reply suggestions: learning of answers, offering them, and how they are received."""
