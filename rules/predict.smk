# The Snakefile of `samefold predict`, for a final model that a finished study does not have yet.
include: "common.smk"


CHECKS = []  # the study has passed them


include: "data.smk"
include: "spectra.smk"
include: "final.smk"


onstart:
    RUN.prepare_machine()
