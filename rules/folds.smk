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
        script=Script("make_folds.py"),
        protocol=JOB.protocol,
        validation=STUDY.validation,
        seed=STUDY.seed,
    shell:
        "{params.script} {log:q}"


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
        script=Script("collect_splits.py"),
    shell:
        "{params.script} {log:q}"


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
        script=Script("list_folds.py"),
    shell:
        "{params.script} {log:q}"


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
        script=Script("preprocess_fold.py"),
        fold=lambda wildcards: int(wildcards.fold),
        preprocess=STUDY.preprocess,
        defaults=Block(),
    shell:
        "{params.script} {log:q}"
