# Snakemake applies this profile to every run. Options on the command line win.
# The default scheduler slows to a few jobs a second when thousands are ready.
scheduler: greedy
# Every output is written atomically, so redoing a killed job is always right.
rerun-incomplete: true
# Identities say what is outdated. Snakemake would read each input again for each output.
max-checksum-file-size: 0
