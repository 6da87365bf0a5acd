rule check_models:
    input:
        table=TABLE,
        task=TASKS[0],
    output:
        record=MODELS_CHECKED,
    log:
        f"{LOGS}/check_models.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(searches=PLAN.wide_models, memory_mb=STUDY.memory_mb),
        code=fingerprint("check_models"),
    shell:
        "run_script check_models --table {input.table:q} --task {input.task:q}"
        " --output {output.record:q} --settings {params.settings:q} --log {log:q}"


rule tune_model:
    input:
        checked=ancient(MODELS_CHECKED),
        matrices=rules.preprocess_fold.output.matrices,
    output:
        search=f"{UNIT}/search.json",
    log:
        f"{LOGS}/tune_model/{{target}}/{{protocol}}/{{model}}/fold_{{fold}}.log",
    priority: longest_first
    conda:
        model_environment
    threads: STUDY.threads
    resources:
        mem_mb=model_memory,
        runtime=search_runtime,
        gpu=model_gpus,
        gpu_model=model_gpu_type,
        slurm_partition=model_partition,
    params:
        settings=unit_settings,
        store=lambda wildcards: SEARCHES.format(**wildcards),
        code=lambda wildcards: PLAN.model_code("tune_model", wildcards.model),
        needs=model_needs,
    shell:
        "NEEDS={params.needs} run_script tune_model"
        " --matrices {input.matrices:q} --output {output.search:q}"
        " --store {params.store:q} --code {params.code}"
        " --settings {params.settings:q} --log {log:q}"


rule train_model:
    input:
        tested=tested_table,
        task=TASK,
        splits=f"{PROTOCOL}/splits.pickle",
        matrices=rules.preprocess_fold.output.matrices,
        preprocessors=rules.preprocess_fold.output.preprocessors,
        search=rules.tune_model.output.search,
    output:
        model=MODEL,
        record=f"{UNIT}/unit.json",
    log:
        f"{LOGS}/train_model/{{target}}/{{protocol}}/{{model}}/fold_{{fold}}.log",
    wildcard_constraints:
        model=TRAINED,
    priority: before_any_search
    conda:
        model_environment
    threads: STUDY.threads
    resources:
        mem_mb=model_memory,
        runtime=fit_runtime,
        gpu=model_gpus,
        gpu_model=model_gpu_type,
        slurm_partition=model_partition,
    params:
        settings=lambda wildcards: PLAN.unit_settings(**wildcards, deciding=STUDY.deciding),
        code=lambda wildcards: PLAN.model_code("train_model", wildcards.model),
        needs=model_needs,
    shell:
        "NEEDS={params.needs} run_script train_model"
        " --tested {input.tested:q} --task {input.task:q}"
        " --splits {input.splits:q} --matrices {input.matrices:q}"
        " --preprocessors {input.preprocessors:q} --search {input.search:q}"
        " --model {output.model:q} --record {output.record:q}"
        " --settings {params.settings:q} --log {log:q}"


rule measure_importance:
    input:
        tested=tested_table,
        task=TASK,
        splits=f"{PROTOCOL}/splits.pickle",
        model=MODEL,
    output:
        table=f"{UNIT}/importance.csv",
    log:
        f"{LOGS}/measure_importance/{{target}}/{{protocol}}/{{model}}/fold_{{fold}}.log",
    conda:
        model_environment
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
        gpu=0,
    params:
        settings=lambda wildcards: settings(
            unit=PLAN.unit(**wildcards),
            metric=STUDY.tuning.metric,
            importance=dataclasses.replace(STUDY.importance, models=None),
        ),
        code=fingerprint("measure_importance"),
        needs=model_needs,
    shell:
        "NEEDS={params.needs} run_script measure_importance"
        " --tested {input.tested:q} --task {input.task:q}"
        " --splits {input.splits:q} --model {input.model:q} --output {output.table:q}"
        " --settings {params.settings:q} --log {log:q}"


rule fit_final_model:
    input:
        table=TABLE,
        task=TASK,
        checked=[ancient(MODELS_CHECKED), ancient(f"{RESULTS}/tables/splits.csv")],
    output:
        model=FINAL_MODEL,
    log:
        f"{LOGS}/fit_final_model/{{target}}/{{model}}.log",
    wildcard_constraints:
        model=TRAINED,
    priority: longest_first
    conda:
        model_environment
    threads: STUDY.threads
    resources:
        mem_mb=model_memory,
        runtime=search_runtime,
        gpu=model_gpus,
        gpu_model=model_gpu_type,
        slurm_partition=model_partition,
    params:
        settings=lambda wildcards: PLAN.final_settings(**wildcards),
        store=lambda wildcards: f"{RESULTS}/searches/{wildcards.target}/{FINAL}/{wildcards.model}",
        code=lambda wildcards: PLAN.final_code(wildcards.model),
        needs=model_needs,
    shell:
        "NEEDS={params.needs} run_script fit_final_model"
        " --table {input.table:q} --task {input.task:q}"
        " --output {output.model:q} --store {params.store:q} --code {params.code}"
        " --settings {params.settings:q} --log {log:q}"


FINAL_MODELS = expand(FINAL_MODEL, target=STUDY.targets, model=STUDY.final_models)
