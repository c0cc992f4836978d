"""Trains and cross-validates the learned forecast. Run `python -m training --help`."""
