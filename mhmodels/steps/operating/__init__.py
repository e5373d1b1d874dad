"""Going live, status, backups and erasure."""
