"""The Mental Health Services Data Set, v5 and v6."""
