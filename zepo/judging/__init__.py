"""The pairwise judge."""
