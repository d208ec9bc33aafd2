"""What the work costs, against plain ways of doing it. `python -m benchmarks --help` says how to run it."""
