"""Time every command of s2v, from outside, at a usual size and at ten times that."""
