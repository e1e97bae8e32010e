"""Specs, training, the run store, background jobs and sweeps."""
