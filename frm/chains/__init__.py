"""Chains of reasoning: sampling them, and reading their steps and answers."""
