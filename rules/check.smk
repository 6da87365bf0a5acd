from samefold.workflow.cost import Workload


rule probe_model:
    input:
        folds=EVERY.probed_fold(MATRICES),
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
        script=Script("probe_model.py"),
        probed=JOB.probed,
    shell:
        "{params.script} {log:q}"


# Its output is temporary, so that every `check` probes again.
rule estimate_time:
    input:
        probes=expand(rules.probe_model.output.probe, model=PLAN.trained),
        after=rules.collect_splits.output.composition,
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
        script=Script("estimate_time.py"),
        workload=Workload.of(PLAN),
        at_once=RUN.at_once,
        figures=sum(len(PLAN.figures_of(target)) for target in STUDY.targets),
        uncounted=[key for key in ("importance", "explain") if getattr(STUDY, key)],
        bundling=NEEDS.bundling,
        is_submitted=not RUN.engine.works_here,
    shell:
        "{params.script} {log:q}"
