"""Reading a table as people really save it. Every guess goes on record."""
