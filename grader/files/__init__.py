"""Zips, folders, size limits, bytes to text, and atomic writes. Knows nothing of grading."""
