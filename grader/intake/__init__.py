"""From files as people send them to a `Submission`. Nothing here runs or writes them."""
