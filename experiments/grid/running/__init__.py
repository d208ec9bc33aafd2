"""Stages, and running each of them once: here or on a cluster."""
