"""Which rows of a pool to label, what they should bring, and what they brought."""
