"""Accuracy, group gaps and bias scores of decisions, with intervals."""
