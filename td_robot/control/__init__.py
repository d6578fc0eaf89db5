"""The tick, and the checkpoint of its state."""
