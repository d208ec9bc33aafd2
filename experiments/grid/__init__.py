"""Every arm on every task, model and seed, compared in one table."""
