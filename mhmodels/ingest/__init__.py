"""Reading a trust's extract into the raw tables."""
