"""Train the small models behind suggestions: cues, links, roles and repeats."""
