"""Reading, typing, fetching and storing tables."""
