"""Exact inference on chains of labels."""
