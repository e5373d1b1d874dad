"""FHIR R4, as a bulk export's NDJSON or as Bundles."""
