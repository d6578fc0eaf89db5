"""Update rules, traces, exploration, schedules and planning."""
