"""Tables computed from prediction tables, for either task and any model."""
