"""Every way of showing `Results`. A report reads nothing else, so it can be made again later."""
