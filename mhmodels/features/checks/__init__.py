"""The data checks that stand between a build and a list."""
