"""Carries a plan from round to round: order files, returned labels, and the plan's record."""
