"""Plain containers that every other layer passes around."""
