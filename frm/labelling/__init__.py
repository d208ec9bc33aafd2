"""Weak labels: the annotator and what it says of each step."""
