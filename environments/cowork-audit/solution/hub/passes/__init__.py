"""Day passes, sold in bundles."""
