"""From what each arm decided to figures, paired differences and findings."""
