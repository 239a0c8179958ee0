"""Follow the connection to Discord, do the timed work, and serve metrics."""
