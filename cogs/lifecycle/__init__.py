"""Build the plugin, follow its connection, and run its periodic work."""
