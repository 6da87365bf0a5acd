if STUDY.source.url and not STUDY.source.path:

    rule download_data:
        output:
            data=PLAN.data_file,
        log:
            f"{LOGS}/download_data.log",
        localrule: True
        conda:
            "../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=500,
            runtime=20,
            gpu=0,
        params:
            settings=fixed(url=STUDY.source.url, sha256=STUDY.source.sha256),
        shell:
            "run_script download_data --output {output.data:q}"
            " --settings {params.settings:q} --log {log:q}"


if PLAN.simulated and not STUDY.spectra:

    rule simulate_data:
        output:
            data=PLAN.data_file,
        log:
            f"{LOGS}/simulate_data.log",
        localrule: True
        conda:
            "../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1000,
            runtime=5,
            gpu=0,
        params:
            settings=fixed(options=STUDY.source.simulate),
            code=fingerprint("simulate_data"),
        shell:
            "run_script simulate_data --output {output.data:q}"
            " --settings {params.settings:q} --log {log:q}"


rule read_data:
    input:
        data=data_file,
    output:
        table=f"{WORK}/table.pickle",
    log:
        f"{LOGS}/read_data.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(reading=STUDY.reading),
        checksum=PLAN.checksums.get(PLAN.data_file),
        code=fingerprint("read_data"),
    shell:
        "run_script read_data --data {input.data:q} --output {output.table:q}"
        " --settings {params.settings:q} --log {log:q}"


rule define_task:
    input:
        table=TABLE,
    output:
        task=TASK,
    log:
        f"{LOGS}/define_task/{{target}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=5,
        gpu=0,
    params:
        settings=lambda wildcards: settings(
            target=STUDY.targets[wildcards.target], selection=STUDY.selection
        ),
        code=fingerprint("define_task"),
    shell:
        "run_script define_task --table {input.table:q} --output {output.task:q}"
        " --settings {params.settings:q} --log {log:q}"


rule audit_data:
    input:
        table=TABLE,
        tasks=TASKS,
        given=[
            (EXTERNAL if PLAN.external_spectra(name) else GIVEN).format(protocol=name)
            for name in STUDY.protocols
            if PLAN.fold_files(name)
        ],
    output:
        record=f"{RESULTS}/audit.json",
        text=f"{RESULTS}/audit.txt",
    log:
        f"{LOGS}/audit_data.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=20,
        gpu=0,
    params:
        settings=fixed(
            protocols=list(STUDY.protocols.values()), validation=STUDY.validation, seed=STUDY.seed
        ),
        code=fingerprint("audit_data"),
    shell:
        "run_script audit_data --table {input.table:q} --tasks {input.tasks:q}"
        " --given {input.given:q} --record {output.record:q} --text {output.text:q}"
        " --settings {params.settings:q} --log {log:q}"
