"""One module for each file format, all over one line reader."""
