"""What the Snakefile and the rule scripts need: the config, the plan and the job runner."""
