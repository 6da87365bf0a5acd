# A variant is a protocol's folds with fewer columns or fewer training groups. It stands where a
# protocol does, as in by_study@no_cells, so the rules that preprocess, tune and train serve it too.
rule vary_folds:
    input:
        table=TABLE,
        task=FILES.task(),
        whole=lambda wildcards: FILES.of_protocol(
            "splits.pickle", wildcards.target, PLAN.protocol(wildcards.protocol).name
        ),
    output:
        splits=SPLITS,
    log:
        FILES.log("vary_folds/{target}/{protocol}"),
    wildcard_constraints:
        protocol=one_of(PLAN.variants),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("vary_folds.py"),
        variant=lambda wildcards: PLAN.variants[wildcards.protocol],
        protocol=JOB.protocol,
        validation=STUDY.validation,
        seed=STUDY.seed,
    shell:
        "{params.script} {log:q}"


use rule collect_splits as collect_variant_splits with:
    input:
        tasks=TASKS,
        splits=expand(SPLITS, target=STUDY.targets, protocol=PLAN.variants),
    output:
        rows=FILES.table("variant_splits"),
        composition=FILES.work("variant_composition.csv"),
    log:
        FILES.log("collect_variant_splits"),
    localrule: True  # which `with` would reset


use rule collect_predictions as collect_variant_predictions with:
    input:
        task=FILES.task(),
        splits=expand(SPLITS, protocol=PLAN.variants, allow_missing=True),
        units=EVERY.variant_unit(RECORD),
        models=EVERY.variant_unit(FILES.model()),
    output:
        predictions=FILES.table("variant_predictions_{target}"),
        inner=FILES.work("targets/{target}/variant_inner_predictions.csv"),
    log:
        FILES.log("collect_variant_predictions/{target}"),
    localrule: True


VARIED = [FILES.table(f"variant_predictions_{target}") for target in STUDY.targets]
WITH_VARIANTS = {
    "predictions": [*PREDICTIONS, *VARIED],
    "tasks": TASKS,
    "splits": [FILES.table("splits"), FILES.table("variant_splits")],
}

if PLAN.variants:
    TABLES += [*VARIED, FILES.table("variant_splits")]
