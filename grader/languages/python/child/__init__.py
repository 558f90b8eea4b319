"""What runs in the confined process, beside the submission. Standard library only."""
