"""Reading, simulating, downloading and storing datasets."""
