rule probe_model:
    input:
        matrices=RUN.first_fold(MATRICES),
        after=CHECKS,
    output:
        probe=temp(FILES.work("probes/{model}.json")),
    log:
        FILES.log("probe_model/{model}"),
    conda:
        NEEDS.environment
    threads: STUDY.threads
    resources:
        **NEEDS.of_model(runtime=10),
        gpu=NEEDS.gpus,
    params:
        job=job("probe_model", "unit", "tuning"),
    shell:
        "{params.job} {log:q}"


# Its output is temporary, so that every `check` probes again.
rule estimate_time:
    input:
        probes=expand(rules.probe_model.output.probe, model=PLAN.trained),
        composition=rules.collect_splits.output.composition,
    output:
        text=temp(FILES.estimate),
    log:
        FILES.log("estimate_time"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("estimate_time", "fits", "runs"),
    shell:
        "{params.job} {log:q}"
