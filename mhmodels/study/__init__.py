"""The 2023 study on a trust's own data: from stored predictions to the report's tables."""
