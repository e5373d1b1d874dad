"""The web app. It connects as a role of its own, and reads and writes only through schema `web`."""
