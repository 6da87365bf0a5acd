rule probe_model:
    input:
        folds=RUN.probed(MATRICES),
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
        job=job("probe_model", "probed"),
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
        job=job("estimate_time", "workload", at_once=RUN.at_once),
    shell:
        "{params.job} {log:q}"
