"""Python: its confined child, and the inspection of its source."""
