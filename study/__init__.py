"""The study's configs and results, and what turns those results into the manual's tables and plot."""
