"""What can be learnt about words without labels, and the tools that learners share."""
