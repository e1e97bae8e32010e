"""Wherelab: a workbench for text geolocation."""
