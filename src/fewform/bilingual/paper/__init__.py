"""The model of Chen, Dyer, Cohen and Smith (2011)."""
