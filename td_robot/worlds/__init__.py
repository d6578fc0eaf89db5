"""Grids, shapes and occupancy maps, and their free space."""
