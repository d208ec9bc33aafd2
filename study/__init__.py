"""The study behind docs/results.md: its grids, its recorded calls, and what turns them into tables."""
