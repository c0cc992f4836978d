"""Which rows train and test, and how their scores become a curve."""
