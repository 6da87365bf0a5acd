# What drives it? A job takes all the folds of one model, since they must agree on what leads.
EXPLAINED = FILES.of_protocol("explained/{model}/{name}.csv")
HELD_OUT = {
    "tested": lambda wildcards: PLAN.tested(wildcards.protocol),
    "task": FILES.task(),
    "splits": SPLITS,
    "models": EVERY.fold(FILES.model()),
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
        script=Script("measure_importance.py"),
        subject=subject,
        seed=STUDY.seed,
        metric=JOB.metric,
        shuffling=for_one_model(STUDY.importance),
    shell:
        "{params.script} {log:q}"


rule explain_model:
    input:
        **HELD_OUT,
        importance=rules.measure_importance.output.table if STUDY.input_kind.has_columns else [],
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
        script=Script("explain_model.py"),
        subject=subject,
        seed=STUDY.seed,
        metric=JOB.metric,
        explaining=for_one_model(PLAN.explain),
        confidence=STUDY.statistics.confidence,
    shell:
        "{params.script} {log:q}"


# Only the validation scores say which model to explain, unless the config does.
checkpoint choose_models:
    input:
        gaps=FILES.table("gaps"),
    output:
        record=FILES.record("chosen.json"),
    log:
        FILES.log("choose_models"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("choose_models.py"),
        headline=PLAN.headline,
        checks=PLAN.checks,
    shell:
        "{params.script} {log:q}"


EXPLANATIONS = [*PLAN.explanations, *(["importance"] if STUDY.importance else [])]


rule collect_explanations:
    input:
        parts=EVERY.explanation(EXPLAINED),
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
        script=Script("collect_explanations.py"),
        confidence=STUDY.statistics.confidence,
    shell:
        "{params.script} {log:q}"


TABLES += rules.collect_explanations.output
