use rule read_data as read_given_folds with:
    input:
        data=lambda wildcards: ancient(PLAN.fold_files(wildcards.protocol)),
    output:
        table=GIVEN,
    log:
        f"{LOGS}/read_given_folds/{{protocol}}.log",
    params:
        settings=lambda wildcards: settings(
            reading=PLAN.fold_reading(wildcards.protocol), strict=False
        ),
        checksum=lambda wildcards: PLAN.checksums[PLAN.fold_files(wildcards.protocol)[0]],
        code=fingerprint("read_data"),


rule make_folds:
    input:
        table=TABLE,
        task=TASK,
        # After the audit, which explains a split that fails; but not again whenever it reruns.
        audit=ancient(f"{RESULTS}/audit.json"),
        given=other_table,
    output:
        splits=f"{PROTOCOL}/splits.pickle",
    log:
        f"{LOGS}/make_folds/{{target}}/{{protocol}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=lambda wildcards: settings(
            protocol=STUDY.protocols[wildcards.protocol],
            validation=STUDY.validation,
            seed=STUDY.seed,
        ),
        code=fingerprint("make_folds"),
    shell:
        "run_script make_folds --table {input.table:q} --task {input.task:q}"
        " --given {input.given:q} --splits {output.splits:q}"
        " --settings {params.settings:q} --log {log:q}"


rule collect_splits:
    input:
        tasks=TASKS,
        splits=expand(f"{PROTOCOL}/splits.pickle", target=STUDY.targets, protocol=STUDY.protocols),
    output:
        rows=f"{RESULTS}/tables/splits.csv",
        composition=f"{RESULTS}/tables/fold_composition.csv",
    log:
        f"{LOGS}/collect_splits.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        code=fingerprint("collect_splits"),
    shell:
        "run_script collect_splits --tasks {input.tasks:q} --splits {input.splits:q}"
        " --rows {output.rows:q} --composition {output.composition:q} --log {log:q}"


# Only the data say which folds a leave_one_out or given protocol has. No rule may take this output
# as an input: Snakemake skips the rerun checks of a job that does, and stale results would stay.
checkpoint list_folds:
    input:
        composition=rules.collect_splits.output.composition,
        # A missing ancient file counts as new, so the DAG must not be rebuilt while one is written.
        checked=ancient(MODELS_CHECKED),
    output:
        folds=f"{WORK}/folds.json",
    log:
        f"{LOGS}/list_folds.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
        gpu=0,
    params:
        code=fingerprint("list_folds"),
    shell:
        "run_script list_folds --composition {input.composition:q} --output {output.folds:q}"
        " --log {log:q}"


rule preprocess_fold:
    input:
        table=TABLE,
        task=TASK,
        splits=f"{PROTOCOL}/splits.pickle",
        # Wait until every split of the study has passed its checks, but rerun only for our own.
        checked=ancient(f"{RESULTS}/tables/splits.csv"),
    output:
        matrices=f"{FOLD}/matrices.pickle",
        preprocessors=f"{FOLD}/preprocessors.pickle",
    log:
        f"{LOGS}/preprocess_fold/{{target}}/{{protocol}}/fold_{{fold}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=lambda wildcards: settings(fold=int(wildcards.fold), rules=STUDY.preprocess),
        defaults=repr(Block()),
        code=fingerprint("preprocess_fold"),
    shell:
        "run_script preprocess_fold --table {input.table:q} --task {input.task:q}"
        " --splits {input.splits:q} --matrices {output.matrices:q}"
        " --preprocessors {output.preprocessors:q} --settings {params.settings:q} --log {log:q}"
