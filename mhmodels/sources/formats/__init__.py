"""Standard formats, and the mappings that are shipped."""
