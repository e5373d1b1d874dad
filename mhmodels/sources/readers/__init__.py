"""File readers, which yield a batch at a time. They know column names, and nothing of their meaning."""
