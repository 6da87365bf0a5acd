rule check_models:
    input:
        table=TABLE,
        task=TASKS[0],
    output:
        record=FILES.work("models_checked.json"),
    log:
        FILES.log("check_models"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("check_models.py"),
        searches={
            name: entry.search for name, entry in STUDY.models.items() if entry.model.footprint
        },
        preprocess=STUDY.preprocess,
        memory_mb=STUDY.memory_mb,
    shell:
        "{params.script} {log:q}"


rule check_own_code:
    input:
        tasks=TASKS,
    output:
        record=FILES.work("code_checked.json"),
    log:
        FILES.log("check_own_code"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("check_own_code.py"),
        metrics=STUDY.metrics,
        classes={name: e.custom["class"] for name, e in STUDY.models.items() if e.custom},
        own_code={key: code.digest for key, code in PLAN.own_code.items()},
    shell:
        "{params.script} {log:q}"


rule tune_model:
    input:
        matrices=MATRICES,
        after=CHECKS,
    output:
        search=FILES.of_unit("search.json"),
    log:
        FILES.log("tune_model/{target}/{protocol}/{model}/fold_{fold}"),
    priority: NEEDS.longest_first
    conda:
        NEEDS.environment
    threads: STUDY.threads
    resources:
        **NEEDS.of_model(runtime=NEEDS.search_minutes),
        gpu=NEEDS.gpus,
    params:
        script=Script("tune_model.py"),
        unit=JOB.unit,
        tuning=JOB.tuning,
        store=JOB.store,
    shell:
        "{params.script} {log:q}"


rule train_model:
    input:
        tested=lambda wildcards: PLAN.tested(wildcards.protocol),
        task=FILES.task(),
        splits=SPLITS,
        matrices=MATRICES,
        preprocessors=rules.preprocess_fold.output.preprocessors,
        search=rules.tune_model.output.search,
        after=CHECKS,
    output:
        model=FILES.model(),
        record=RECORD,
    log:
        FILES.log("train_model/{target}/{protocol}/{model}/fold_{fold}"),
    wildcard_constraints:
        model=one_of(PLAN.trained),
    priority: NEEDS.before_any_search
    conda:
        NEEDS.environment
    threads: STUDY.threads
    resources:
        **NEEDS.of_model(runtime=NEEDS.fit_minutes),
        gpu=NEEDS.gpus,
    params:
        script=Script("train_model.py"),
        unit=JOB.unit,
        tuning=JOB.tuning,
        deciding=JOB.deciding,
    shell:
        "{params.script} {log:q}"


rule build_ensemble:
    input:
        members=EVERY.member(FILES.model()),
        units=EVERY.member(RECORD),
    output:
        model=FILES.model(),
        record=RECORD,
    log:
        FILES.log("build_ensemble/{target}/{protocol}/{model}/fold_{fold}"),
    wildcard_constraints:
        model="ensemble",
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("build_ensemble.py"),
        unit=JOB.unit,
        deciding=JOB.deciding,
        metric=JOB.metric,
    shell:
        "{params.script} {log:q}"
