"""Looking at an extract before it is loaded."""
