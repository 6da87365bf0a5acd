"""What a study gives its readers: manuscript tables, a Methods draft and the report."""
