"""Message fields to a clean reading in the base frame."""
