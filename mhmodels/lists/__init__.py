"""Scores a week, and publishes each team's list with its reasons in schemas `risk` and `care`."""
