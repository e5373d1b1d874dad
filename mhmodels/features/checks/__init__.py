"""The data checks that a build must pass before a week is scored."""
