"""A local page for labelling suggested words, one key at a time."""
