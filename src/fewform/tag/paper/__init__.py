"""The model of Haghighi and Klein (2006)."""
