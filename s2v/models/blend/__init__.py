"""The built-in models: words, spelling and meaning, side by side in one vector."""
