"""From users' files to a table. Every guess goes on record."""
