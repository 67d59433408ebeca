"""What every model shares: its base class, its settings and its file."""
