"""The note classifiers' data and results: labelled notes, suggestions and the coding audit."""
