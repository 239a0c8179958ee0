"""Build the cogs, and give each only what it uses. Start at `all_cogs.py`."""
