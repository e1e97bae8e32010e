"""One file a user model; the registry lists them."""
