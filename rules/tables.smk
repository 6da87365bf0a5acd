rule collect_predictions:
    input:
        units=unit_records,
        models=unit_models,
    output:
        predictions=f"{RESULTS}/tables/predictions_{{target}}.csv",
        inner=f"{RESULTS}/tables/inner_predictions_{{target}}.csv",
    log:
        f"{LOGS}/collect_predictions/{{target}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=0,
    params:
        code=fingerprint("collect_predictions"),
    shell:
        "run_script collect_predictions --units {input.units:q} --models {input.models:q}"
        " --output {output.predictions:q} --inner {output.inner:q} --log {log:q}"


rule collect_training:
    input:
        units=unit_records,
    output:
        trials=f"{RESULTS}/tables/trials.csv",
        history=f"{RESULTS}/tables/history.csv",
        units=f"{RESULTS}/tables/units.csv",
        weights=f"{RESULTS}/tables/ensemble_weights.csv",
    log:
        f"{LOGS}/collect_training.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=0,
    params:
        code=fingerprint("collect_training"),
    shell:
        "run_script collect_training --units {input.units:q} --trials {output.trials:q}"
        " --history {output.history:q} --summary {output.units:q} --weights {output.weights:q}"
        " --log {log:q}"


rule score_models:
    input:
        predictions=expand(rules.collect_predictions.output.predictions, target=STUDY.targets),
        tasks=TASKS,
        splits=rules.collect_splits.output.rows,
    output:
        metrics=f"{RESULTS}/tables/metrics.csv",
        fold_metrics=f"{RESULTS}/tables/fold_metrics.csv",
        ranking=f"{RESULTS}/leaderboard.txt",
    log:
        f"{LOGS}/score_models.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        settings=fixed(
            statistics=STUDY.statistics,
            metric=STUDY.tuning.metric,
            simulated=PLAN.simulated,
            seed=STUDY.seed,
        ),
        code=fingerprint("score_models"),
    shell:
        "run_script score_models --predictions {input.predictions:q} --tasks {input.tasks:q}"
        " --splits {input.splits:q} --metrics {output.metrics:q} --fold_metrics {output.fold_metrics:q}"
        " --ranking {output.ranking:q} --settings {params.settings:q} --log {log:q}"


rule compare_models:
    input:
        predictions=rules.score_models.input.predictions,
        tasks=TASKS,
        splits=rules.collect_splits.output.rows,
        units=rules.collect_training.output.units,
    output:
        expand(
            f"{RESULTS}/tables/{{table}}.csv",
            table=[
                "comparisons",
                "per_class",
                "per_group",
                "gaps",
                "selection",
                "coverage",
                "compute",
            ],
        ),
    log:
        f"{LOGS}/compare_models.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(
            statistics=STUDY.statistics,
            metric=STUDY.tuning.metric,
            random=PLAN.random_protocol,
            seed=STUDY.seed,
        ),
        code=fingerprint("compare_models"),
    shell:
        "run_script compare_models --predictions {input.predictions:q} --tasks {input.tasks:q}"
        " --splits {input.splits:q} --units {input.units:q} --output {output:q}"
        " --settings {params.settings:q} --log {log:q}"


rule collect_importance:
    input:
        units=importance_files,
    output:
        table=f"{RESULTS}/tables/importance.csv",
    log:
        f"{LOGS}/collect_importance.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        code=fingerprint("collect_importance"),
    shell:
        "run_script collect_importance --units {input.units:q} --output {output.table:q}"
        " --log {log:q}"


rule record_provenance:
    input:
        table=TABLE,
        tasks=TASKS,
        units=unit_records,
        data=data_file,
        tables=[*rules.collect_splits.output, *rules.score_models.input.predictions],
    output:
        record=f"{RESULTS}/provenance.json",
    log:
        f"{LOGS}/record_provenance.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(study=PLAN.description()),
        code=fingerprint("record_provenance"),
    shell:
        "run_script record_provenance --table {input.table:q} --tasks {input.tasks:q}"
        " --units {input.units:q} --files {input.data:q} {input.tables:q}"
        " --output {output.record:q} --settings {params.settings:q} --log {log:q}"


TABLES = [
    *rules.audit_data.output,
    *rules.collect_splits.output,
    *expand(rules.collect_predictions.output, target=STUDY.targets),
    *rules.collect_training.output,
    *rules.score_models.output,
    *rules.compare_models.output,
    *rules.record_provenance.output,
    *(rules.collect_importance.output if STUDY.importance else []),
    *expand(rules.average_spectra.output, target=STUDY.targets if STUDY.spectra else []),
]
