"""Trains note classifiers on labelled notes, and registers them."""
