"""One file for each way of writing tests. Runs in the test process."""
