"""What a submission may not do: every check against cheating. Runs in the test process."""
