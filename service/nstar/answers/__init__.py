"""The questions answered at once: a request in, a reply out, no server needed."""
