"""Corrections that give every group the same scores on average, and the scorer that applies them."""
