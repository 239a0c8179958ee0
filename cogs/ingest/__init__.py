"""Keep the store true to Discord: live events, history, and what changed offline."""
