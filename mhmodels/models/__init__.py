"""The crisis models, the note classifiers and the note encoder, and their training."""
