"""Mappings: from a trust's own files, columns and codes to the contract's."""
