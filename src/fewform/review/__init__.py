"""A local page for correcting a model's words, sentences and records."""
