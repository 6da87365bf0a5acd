rule collect_predictions:
    input:
        units=unit_records,
    output:
        predictions=f"{RESULTS}/tables/predictions_{{target}}.csv",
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
        "run_script collect_predictions --units {input.units:q}"
        " --output {output.predictions:q} --log {log:q}"


rule collect_training:
    input:
        units=unit_records,
    output:
        trials=f"{RESULTS}/tables/trials.csv",
        history=f"{RESULTS}/tables/history.csv",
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
        " --history {output.history:q} --log {log:q}"


rule score_models:
    input:
        predictions=expand(rules.collect_predictions.output.predictions, target=STUDY.targets),
        tasks=TASKS,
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
        " --metrics {output.metrics:q} --fold_metrics {output.fold_metrics:q}"
        " --ranking {output.ranking:q} --settings {params.settings:q} --log {log:q}"


rule record_provenance:
    input:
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
        "run_script record_provenance --tasks {input.tasks:q}"
        " --units {input.units:q} --files {input.data:q} {input.tables:q}"
        " --output {output.record:q} --settings {params.settings:q} --log {log:q}"


TABLES = [
    *rules.audit_data.output,
    *rules.collect_splits.output,
    *rules.score_models.input.predictions,
    *rules.collect_training.output,
    *rules.score_models.output,
    *rules.record_provenance.output,
]
