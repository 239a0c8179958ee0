"""`/s2v`: what managers turn on and off."""
