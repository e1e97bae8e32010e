"""One file an address model; the registry lists them."""
