"""Running a study's jobs on a cluster, in bundles."""
