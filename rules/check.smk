rule probe_model:
    input:
        checked=ancient(MODELS_CHECKED),
        matrices=lambda wildcards: f"{FOLD}/matrices.pickle".format(**first_fold()),
    output:
        probe=temp(f"{WORK}/probes/{{model}}.json"),
    log:
        f"{LOGS}/probe_model/{{model}}.log",
    conda:
        model_environment
    threads: STUDY.threads
    resources:
        mem_mb=model_memory,
        runtime=10,
        gpu=model_gpus,
        gpu_model=model_gpu_type,
        slurm_partition=model_partition,
    params:
        settings=lambda wildcards: PLAN.unit_settings(model=wildcards.model, **first_fold()),
    shell:
        "run_script probe_model --matrices {input.matrices:q} --output {output.probe:q}"
        " --settings {params.settings:q} --log {log:q}"


# Its output is temporary, so that every `check` probes again.
rule estimate_time:
    input:
        probes=expand(rules.probe_model.output.probe, model=PLAN.trained),
        composition=rules.collect_splits.output.composition,
    output:
        text=temp(f"{WORK}/estimate.txt"),
    log:
        f"{LOGS}/estimate_time.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(fits={model: PLAN.fits(model) for model in PLAN.trained}),
    shell:
        "run_script estimate_time --probes {input.probes:q} --composition {input.composition:q}"
        " --output {output.text:q} --settings {params.settings:q} --log {log:q}"
