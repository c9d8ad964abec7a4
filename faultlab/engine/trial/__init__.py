"""One plan in, one history out. It records, and asks `graders` only whether to go on waiting."""
