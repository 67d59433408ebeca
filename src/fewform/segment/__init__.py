"""Splitting words into morphs, from a word list."""
