"""Whether a reward model scores groups differently, and its repair."""
