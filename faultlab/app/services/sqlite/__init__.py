"""`database = "sqlite:///..."`: a file, faulted through hooks in the shims."""
