"""Diagnosis suggestions and the coding audit."""
