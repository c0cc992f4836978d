"""The answers in plain sentences. The command line, the page and the report print these."""
