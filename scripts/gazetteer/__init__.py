"""The sources of the gazetteer, one module a region."""
