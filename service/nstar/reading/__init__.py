"""A file becomes a table: formats, the header and the columns' types."""
