"""The parts of a sentence vector, and their blend."""
