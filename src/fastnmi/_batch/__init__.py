"""Many labelings at once."""
