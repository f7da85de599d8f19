"""Keeping the record and Label Studio in step."""
