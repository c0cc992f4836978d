"""The answer for a reader: charts, tables and the printed report."""
