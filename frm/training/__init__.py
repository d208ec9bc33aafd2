"""Training a Fairness Reward Model."""
