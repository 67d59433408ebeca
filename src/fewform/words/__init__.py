"""What raw text says of words: their spelling, clusters and vectors."""
