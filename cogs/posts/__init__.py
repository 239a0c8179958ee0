"""Keep the bot's own posts true to the store. A feature only says how its post looks."""
