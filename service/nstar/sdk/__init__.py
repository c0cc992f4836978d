"""The interface for Python programs: the same calls on a service or in this process."""
