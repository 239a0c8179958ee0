"""The networks that can give a blend its meaning part."""
