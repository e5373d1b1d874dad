"""The study: its models, predictions and report."""
