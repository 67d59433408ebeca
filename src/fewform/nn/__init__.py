"""Small networks, and the optimisers of all learners."""
