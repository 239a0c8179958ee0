"""Follow the conversations in a channel: what each message responds to, and what it does."""
