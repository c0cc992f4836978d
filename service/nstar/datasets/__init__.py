"""A table becomes examples: roles, features, and the signs of a leak."""
