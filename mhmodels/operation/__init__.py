"""Running unattended: the inbox, who may read what, and what is kept."""
