"""Extracting fields from records, from a few prototypes a field."""
