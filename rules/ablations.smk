# Now in questions.smk.
