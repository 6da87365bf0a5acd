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


rule build_final_ensemble:
    input:
        members=EVERY.member(FILES.final()),
    output:
        model=FILES.final(),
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
