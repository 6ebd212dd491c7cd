"""FHIR R4 bundles, in and out. docs/fhir.md lists the codes."""
