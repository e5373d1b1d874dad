"""Running unattended: going live, who may read what, and what is kept."""
