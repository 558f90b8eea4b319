"""One adapter for each library whose values can be sent. Runs on both sides."""
