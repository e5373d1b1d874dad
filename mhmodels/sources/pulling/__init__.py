"""Makes an extract by querying the trust's own warehouse."""
