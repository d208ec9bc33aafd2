"""The results as a terminal table, as tables to export and as a page."""
