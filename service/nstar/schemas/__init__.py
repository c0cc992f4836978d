"""Requests and replies, shared by the service and its client. Imports pydantic alone."""
