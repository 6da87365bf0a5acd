# Models for all rows: those of `final_models`, and any that `samefold predict` asks for.
rule fit_final_model:
    input:
        table=TABLE,
        task=FILES.task(),
        after=CHECKS,
    output:
        model=FILES.fitted(),
    log:
        FILES.log("fit_final_model/{target}/{model}"),
    wildcard_constraints:
        model=one_of(PLAN.trained),
    priority: NEEDS.longest_first
    conda:
        NEEDS.environment
    threads: STUDY.threads
    resources:
        **NEEDS.of_model(runtime=NEEDS.search_minutes),
        gpu=NEEDS.gpus,
    params:
        script=Script("fit_final_model.py"),
        unit=JOB.unit,
        tuning=JOB.tuning,
        store=JOB.store,
        deciding=JOB.deciding,
        protocol=JOB.protocol,
        validation=STUDY.validation,
        preprocess=STUDY.preprocess,
        defaults=Block(),
    shell:
        "{params.script} {log:q}"


rule build_final_ensemble:
    input:
        members=EVERY.member(FILES.fitted()),
    output:
        model=FILES.fitted(),
    log:
        FILES.log("build_final_ensemble/{target}/{model}"),
    wildcard_constraints:
        model="ensemble",
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("build_final_ensemble.py"),
        deciding=JOB.deciding,
        metric=JOB.metric,
        seed=STUDY.seed,
    shell:
        "{params.script} {log:q}"
