# What drives it? A job takes all the folds of one model, since they must agree on what leads.
EXPLAINED = FILES.of_protocol("explained/{model}/{name}.csv")
HELD_OUT = {
    "tested": lambda wildcards: PLAN.tested(wildcards.protocol),
    "task": FILES.task(),
    "splits": SPLITS,
    "models": RUN.of_folds(FILES.model()),
}


rule measure_importance:
    input:
        **HELD_OUT,
    output:
        table=expand(EXPLAINED, name="importance", allow_missing=True)[0],
    log:
        FILES.log("measure_importance/{target}/{protocol}/{model}"),
    conda:
        NEEDS.environment
    resources:
        **GROWING,
        gpu=0,
    params:
        job=job("measure_importance", "subject", "seed", "metric", "shuffling"),
    shell:
        "{params.job} {log:q}"


rule explain_model:
    input:
        **HELD_OUT,
        importance=[] if STUDY.spectra else rules.measure_importance.output.table,
    output:
        tables=expand(EXPLAINED, name=PLAN.explanations or "effects", allow_missing=True),
    log:
        FILES.log("explain_model/{target}/{protocol}/{model}"),
    conda:
        lambda wildcards: f"../envs/{PLAN.environment(wildcards.model, 'explain_model')}.yaml"
    resources:
        **GROWING,
        gpu=0,
    params:
        job=job("explain_model", "subject", "seed", "metric", "explaining", "confidence"),
    shell:
        "{params.job} {log:q}"


EXPLANATIONS = dict.fromkeys(PLAN.explanations, PLAN.explained)
EXPLANATIONS |= {"importance": PLAN.shuffled} if STUDY.importance else {}


rule collect_explanations:
    input:
        parts=[
            file
            for name, runs in EXPLANATIONS.items()
            for target in STUDY.targets
            for protocol, models in runs.items()
            for file in expand(
                EXPLAINED, name=name, target=target, protocol=protocol, model=models
            )
        ],
    output:
        tables=[FILES.table(name) for name in EXPLANATIONS],
    log:
        FILES.log("collect_explanations"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("collect_explanations"),
    shell:
        "{params.job} {log:q}"


TABLES += rules.collect_explanations.output
