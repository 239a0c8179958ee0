"""Read what chat programs export, so that only what people wrote counts as text."""
