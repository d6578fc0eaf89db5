"""Setting declarations, scenarios and robot profiles."""
