"""Datasets that are named instead of uploaded: built in, at a URL, on S3 or on OpenML."""
