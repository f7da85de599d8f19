"""From the names in a set to labels."""
