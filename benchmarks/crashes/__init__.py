"""Kill s2v while it works, and check what each kill leaves."""
