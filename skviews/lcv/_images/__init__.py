"""Pictures as grids of cells, at several levels of detail."""
