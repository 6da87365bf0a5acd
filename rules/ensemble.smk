rule build_ensemble:
    input:
        members=RUN.members(FILES.model()),
        units=RUN.members(RECORD),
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
        job=job("build_ensemble", "unit", "deciding", "metric"),
    shell:
        "{params.job} {log:q}"


rule build_final_ensemble:
    input:
        members=RUN.members(FILES.final()),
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
        job=job("build_final_ensemble", *FINAL_ENSEMBLE_SETTINGS),
    shell:
        "{params.job} {log:q}"
