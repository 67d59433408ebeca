"""Parsing with latent features, from a small treebank."""
