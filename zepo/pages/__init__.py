"""Single-file HTML pages that need no network and run no script."""
