"""A reader for each way in which sets are published."""
