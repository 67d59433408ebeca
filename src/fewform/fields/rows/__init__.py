"""Records that are rows of fields, learnt as a chain by expectation maximisation."""
