"""Inspect Java submissions, on the syntax trees of the JDK's own parser."""
