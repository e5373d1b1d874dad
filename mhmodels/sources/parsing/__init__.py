"""Turns text cells into the contract's types, and sets aside the rows that cannot be stored."""
