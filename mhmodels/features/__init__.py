"""The feature declaration, and reading feature rows."""
