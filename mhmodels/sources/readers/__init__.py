"""Files as they are really saved, read a batch at a time. Readers know column names, and nothing of their meaning."""
