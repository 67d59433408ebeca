"""Finding sentences and words in raw text."""
