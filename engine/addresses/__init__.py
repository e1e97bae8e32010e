"""Locating written addresses."""
