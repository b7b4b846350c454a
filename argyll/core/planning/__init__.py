"""From goals to a plan."""
