"""Making, inspecting and loading an extract."""
