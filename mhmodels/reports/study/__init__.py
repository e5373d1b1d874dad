"""The 2023 study, repeated on a trust's own data, and its report."""
