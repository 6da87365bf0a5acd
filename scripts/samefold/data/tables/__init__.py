"""Reading a table as people really save it."""
