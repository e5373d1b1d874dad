"""The note classifiers, from their comparison to the coding audit."""
