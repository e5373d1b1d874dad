"""Ingestion of the trust's data, from an extract's files to the tables in schema `raw`."""
