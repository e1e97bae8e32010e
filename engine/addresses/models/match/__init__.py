"""Retrieval with a learned ranking. The model is in ``model.py``; this package imports nothing."""
