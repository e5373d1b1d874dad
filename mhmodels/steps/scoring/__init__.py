"""Scoring and publishing a week, and what the teams get and send back."""
