"""Looking after a home folder: backing it up, restoring it and checking it."""
