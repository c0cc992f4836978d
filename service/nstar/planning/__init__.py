"""Costs, the least-cost size, targets and sampling schedules."""
