"""Postgres and the model files: connections, migrations, the registry and the note vectors."""
