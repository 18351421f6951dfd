"""The default strain network."""
