"""Prompt templates and the artifact that a search ends in."""
