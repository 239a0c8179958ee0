"""From a raw message to folded text and its tokens."""
