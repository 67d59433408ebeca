"""Tagging from prototypes."""
