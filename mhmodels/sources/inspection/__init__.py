"""Inspects an extract before it is loaded."""
