"""Aligning translations, and tagging a language through them."""
