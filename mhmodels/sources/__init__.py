"""The trust's data on its way in, from an extract's files to the tables in schema `raw`."""
