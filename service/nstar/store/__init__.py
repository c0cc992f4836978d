"""The record of datasets and jobs: the database, its migrations and the stored tables."""
