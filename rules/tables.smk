from samefold.analysis.by_kind import ANALYSES
from samefold.core.own_code import COPY

PREDICTIONS = [FILES.table(f"predictions_{target}") for target in STUDY.targets]
SCORED = {"predictions": PREDICTIONS, "tasks": TASKS, "splits": [FILES.table("splits")]}


rule describe_data:
    input:
        table=TABLE,
        tasks=TASKS,
        splits=rules.collect_splits.input.splits,
        tested=[PLAN.tested(protocol) for protocol in STUDY.protocols],
    output:
        table_1=FILES.table("table_1"),
        rows=FILES.table("flow"),
    log:
        FILES.log("describe_data"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("describe_data.py"),
        selection=STUDY.selection,
        subgroups=lambda wildcards: STUDY.subgroups,
        preprocess=STUDY.preprocess,
    shell:
        "{params.script} {log:q}"


rule collect_predictions:
    input:
        task=FILES.task(),
        splits=expand(SPLITS, protocol=STUDY.protocols, allow_missing=True),
        units=EVERY.unit(RECORD),
        models=EVERY.unit(FILES.model()),
    output:
        predictions=FILES.table("predictions_{target}"),
        inner=FILES.table("inner_predictions_{target}"),
    log:
        FILES.log("collect_predictions/{target}"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("collect_predictions.py"),
    shell:
        "{params.script} {log:q}"


rule collect_training:
    input:
        records=EVERY.unit(RECORD),
    output:
        trials=FILES.table("trials"),
        history=FILES.table("history"),
        units=FILES.table("units"),
        weights=FILES.table("ensemble_weights"),
    log:
        FILES.log("collect_training"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("collect_training.py"),
    shell:
        "{params.script} {log:q}"


rule score_models:
    input:
        **SCORED,
        best=FILES.table("best"),
        selection=FILES.table("selection"),
    output:
        metrics=FILES.table("metrics"),
        fold_metrics=FILES.table("fold_metrics"),
        ranking=FILES.leaderboard,
    log:
        FILES.log("score_models"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("score_models.py"),
        own_metrics=JOB.own_metrics,
        scoring=PLAN.scoring,
        simulated=PLAN.simulated,
    shell:
        "{params.script} {log:q}"


rule compare_models:
    input:
        **SCORED,
        inner=expand(rules.collect_predictions.output.inner, target=STUDY.targets),
        units=rules.collect_training.output.units,
    output:
        output=expand(
            FILES.table("{name}"),
            name=[
                "comparisons",
                "best",
                *sorted({ANALYSES[target.kind].table for target in STUDY.targets.values()}),
                "per_group",
                "gaps",
                "selection",
                "coverage",
                "thresholds",
                "compute",
            ],
        ),
    log:
        FILES.log("compare_models"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("compare_models.py"),
        scoring=PLAN.scoring,
        checks=PLAN.checks,
        random=PLAN.random,
        headline=PLAN.headline,
    shell:
        "{params.script} {log:q}"


rule count_selected:
    input:
        splits=rules.collect_splits.input.splits,
        # They are the same for every model.
        preprocessors=EVERY.unit(
            FILES.of_protocol("fold_{fold}/preprocessors.pickle"), PLAN.trained[:1]
        ),
    output:
        table=FILES.table("selected_features"),
    log:
        FILES.log("count_selected"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("count_selected.py"),
    shell:
        "{params.script} {log:q}"


rule record_provenance:
    input:
        table=TABLE,
        tasks=TASKS,
        units=EVERY.unit(RECORD),
        files=[*PLAN.made_data, *rules.collect_splits.output, *PREDICTIONS],
        after=ANSWERED,
    output:
        record=FILES.provenance,
        copies=[FILES.root / COPY / name for name in PLAN.code_files],
    log:
        FILES.log("record_provenance"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("record_provenance.py"),
        description=JOB.description,
        code_files=lambda wildcards: list(PLAN.code_files.values()),
        final_recipes=RUN.final_recipes,
        ensembled=PLAN.ensembled,
    shell:
        "{params.script} {log:q}"


TABLES = [
    *rules.audit_data.output,
    *rules.collect_splits.output,
    *rules.describe_data.output,
    *expand(rules.collect_predictions.output, target=STUDY.targets),
    *rules.collect_training.output,
    *rules.score_models.output,
    *rules.compare_models.output,
    *rules.record_provenance.output,
    *(rules.count_selected.output if any(r.select for r in STUDY.preprocess) else []),
    *expand(rules.average_spectra.output, target=STUDY.targets if STUDY.spectra else []),
]
