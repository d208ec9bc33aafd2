"""The built-in sample: short, model-written items that need no download."""
