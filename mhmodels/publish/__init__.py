"""The tables in schema `risk`, and whether teams may have them."""
