"""What the rules need: the plan, what to rerun, resources and the job runner."""
