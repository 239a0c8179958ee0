"""What an operator does to a whole store, with a module for each command."""
