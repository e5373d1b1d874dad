"""The tables in schema `risk`."""
