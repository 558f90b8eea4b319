"""A student's self-check: the visible suites and every rule."""
