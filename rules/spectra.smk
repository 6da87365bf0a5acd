if PLAN.simulated and STUDY.spectra:

    rule simulate_spectra:
        output:
            labels=PLAN.data_file,
            folder=directory(PLAN.spectra.root),
        log:
            f"{LOGS}/simulate_spectra.log",
        localrule: True
        conda:
            "../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1000,
            runtime=10,
            gpu=0,
        params:
            settings=fixed(options=STUDY.source.simulate),
            code=fingerprint("simulate_spectra"),
        shell:
            "run_script simulate_spectra --labels {output.labels:q} --folder {output.folder:q}"
            " --settings {params.settings:q} --log {log:q}"


rule prepare_spectra:
    input:
        table=rules.read_data.output.table,
    output:
        table=f"{WORK}/spectra.pickle",
    log:
        f"{LOGS}/prepare_spectra.log",
    conda:
        "../envs/base.yaml"
    threads: 8
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
        gpu=0,
    params:
        settings=fixed(source=PLAN.spectra, how=STUDY.preparation),
        files=lambda wildcards: PLAN.spectra_digest,
        code=fingerprint("prepare_spectra"),
    shell:
        "run_script prepare_spectra --table {input.table:q} --output {output.table:q}"
        " --workers {threads} --settings {params.settings:q} --log {log:q}"


use rule prepare_spectra as prepare_external_spectra with:
    input:
        table=GIVEN,
    output:
        table=EXTERNAL,
    log:
        f"{LOGS}/prepare_external_spectra/{{protocol}}.log",
    params:
        settings=lambda wildcards: settings(
            source=PLAN.external_spectra(wildcards.protocol), how=STUDY.preparation
        ),
        files=lambda wildcards: [PLAN.spectra_digest, PLAN.checksums],
        code=fingerprint("prepare_spectra"),


rule average_spectra:
    input:
        table=TABLE,
        task=TASK,
    output:
        means=f"{RESULTS}/tables/mean_spectra_{{target}}.csv",
    log:
        f"{LOGS}/average_spectra/{{target}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=0,
    params:
        code=fingerprint("average_spectra"),
    shell:
        "run_script average_spectra --table {input.table:q} --task {input.task:q}"
        " --output {output.means:q} --log {log:q}"
