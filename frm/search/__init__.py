"""Search guided by a reward model: best-of-N, beam search and DVTS."""
