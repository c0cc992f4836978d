"""The classifiers whose curves are measured."""
