"""Help for members."""
