rule build_ensemble:
    input:
        members=of_members(MODEL),
        units=of_members(f"{UNIT}/unit.json"),
    output:
        model=MODEL,
        record=f"{UNIT}/unit.json",
    log:
        f"{LOGS}/build_ensemble/{{target}}/{{protocol}}/{{model}}_fold_{{fold}}.log",
    wildcard_constraints:
        model="ensemble",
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
            unit=PLAN.unit(**wildcards), deciding=STUDY.deciding, metric=STUDY.tuning.metric
        ),
        code=fingerprint("build_ensemble"),
    shell:
        "run_script build_ensemble --members {input.members:q} --units {input.units:q}"
        " --model {output.model:q} --record {output.record:q}"
        " --settings {params.settings:q} --log {log:q}"


rule build_final_ensemble:
    input:
        members=of_members(FINAL_MODEL),
    output:
        model=FINAL_MODEL,
    log:
        f"{LOGS}/build_final_ensemble/{{target}}/{{model}}.log",
    wildcard_constraints:
        model="ensemble",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(deciding=STUDY.deciding, metric=STUDY.tuning.metric, seed=STUDY.seed),
        code=fingerprint("build_final_ensemble"),
    shell:
        "run_script build_final_ensemble --members {input.members:q} --model {output.model:q}"
        " --settings {params.settings:q} --log {log:q}"
