"""Where host names lead inside the sandbox."""
