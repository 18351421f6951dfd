"""Images of results, drawn with Matplotlib. Import these modules only when a plot is requested: the import is slow."""
