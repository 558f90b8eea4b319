"""Containment on other systems: limits on time and memory, but no hidden files."""
