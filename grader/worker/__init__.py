"""The pytest session, the job loop and failure messages. Runs in the test process."""
