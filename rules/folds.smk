rule make_folds:
    input:
        table=TABLE,
        task=FILES.task(),
        given=lambda wildcards: PLAN.other_table(wildcards.protocol),
        # The audit explains a split that fails.
        after=ANSWERED,
    output:
        splits=SPLITS,
    log:
        FILES.log("make_folds/{target}/{protocol}"),
    wildcard_constraints:
        protocol=one_of(STUDY.protocols),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("make_folds", "protocol", "validation", "seed"),
    shell:
        "{params.job} {log:q}"


rule collect_splits:
    input:
        tasks=TASKS,
        splits=expand(SPLITS, target=STUDY.targets, protocol=STUDY.protocols),
    output:
        rows=FILES.table("splits"),
        composition=FILES.table("fold_composition"),
    log:
        FILES.log("collect_splits"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("collect_splits"),
    shell:
        "{params.job} {log:q}"


# Only the data say which folds a leave_one_out or given protocol has.
checkpoint list_folds:
    input:
        composition=rules.collect_splits.output.composition,
    output:
        folds=FILES.record("folds.json"),
    log:
        FILES.log("list_folds"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("list_folds"),
    shell:
        "{params.job} {log:q}"


rule preprocess_fold:
    input:
        table=TABLE,
        task=FILES.task(),
        splits=SPLITS,
    output:
        matrices=MATRICES,
        preprocessors=FILES.of_protocol("fold_{fold}/preprocessors.pickle"),
    log:
        FILES.log("preprocess_fold/{target}/{protocol}/fold_{fold}"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("preprocess_fold", "fold", "preprocess", "defaults"),
    shell:
        "{params.job} {log:q}"
