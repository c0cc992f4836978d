"""The record of datasets and jobs, and the work done on them."""
