"""Trained models: their files, their versions and the champion."""
