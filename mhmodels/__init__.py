"""Weekly lists of the patients most likely to have a mental-health crisis in the next 28 days."""
