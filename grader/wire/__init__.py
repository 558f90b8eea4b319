"""The protocol between a test and a submission. Both ends load it: standard library only."""
