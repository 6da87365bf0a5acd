# samefold: every model on the same folds, preprocessing and metrics. See config/README.md.
from snakemake.utils import min_version

min_version("9.27")

# One file is one study: Snakemake would merge a user's file into the default, key by key.
if not workflow.overwrite_configfiles:

    configfile: f"{workflow.current_basedir}/config/config.yaml"


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/spectra.smk"
include: "rules/folds.smk"
include: "rules/models.smk"
include: "rules/final.smk"
include: "rules/check.smk"
include: "rules/tables.smk"
include: "rules/variants.smk"
include: "rules/questions.smk"
include: "rules/explain.smk"
include: "rules/figures.smk"
include: "rules/pack.smk"


rule all:
    default_target: True
    input:
        ANSWERED,
        TABLES,
        FIGURES,
        FINAL_MODELS,
        removal,


rule audit:
    input:
        rules.audit_data.output,


rule folds:
    input:
        ANSWERED,
        rules.collect_splits.output,


rule check:
    input:
        rules.estimate_time.output,


rule tables:
    input:
        ANSWERED,
        TABLES,
        removal,


rule figures:
    input:
        ANSWERED,
        FIGURES,
        removal,


onstart:
    RUN.start()


onsuccess:
    RUN.finish()
    RUN.news.tell_success()


onerror:
    RUN.news.tell_of_users_files()
