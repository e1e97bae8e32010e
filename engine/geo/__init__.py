"""Distance, datums, boundaries, cells and grid codes."""
