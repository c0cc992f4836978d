"""What is measured: each metric's name, direction, range, wording and score."""
