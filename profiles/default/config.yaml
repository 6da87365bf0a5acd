# Snakemake applies this profile to every run. Options on the command line win.
cores: all
# The default scheduler slows to a few jobs a second when thousands are ready.
scheduler: greedy
