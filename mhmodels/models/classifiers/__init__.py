"""The note classifiers. They take text and arrays, and know nothing of Postgres."""
