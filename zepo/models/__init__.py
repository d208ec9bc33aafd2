"""Local and served models behind one interface, one cache and one budget."""
