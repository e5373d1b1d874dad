"""Training the crisis models, and choosing the champion."""
