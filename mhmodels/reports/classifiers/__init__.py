"""The note classifiers' comparison, their explanations and the clinicians' review."""
