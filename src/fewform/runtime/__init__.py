"""What makes code run: compiling, vector lanes, threads and clusters, progress, safe writing."""
