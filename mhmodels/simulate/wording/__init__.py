"""The wording of clinical notes."""
