if PLAN.simulated and STUDY.spectra:

    rule simulate_spectra:
        output:
            labels=PLAN.data_file,
            root=directory(PLAN.spectra.root),
        log:
            FILES.log("simulate_spectra"),
        localrule: True
        conda:
            "../envs/base.yaml"
        resources:
            **SMALL,
            gpu=0,
        params:
            script=Script("simulate_spectra.py"),
            simulation=STUDY.source.simulate,
        shell:
            "{params.script} {log:q}"


rule prepare_spectra:
    input:
        table=FILES.rows(spectra=False),
    output:
        prepared=FILES.rows(spectra=True),
    log:
        FILES.log("prepare_spectra"),
    conda:
        "../envs/base.yaml"
    threads: 8
    resources:
        **GROWING,
        gpu=0,
    params:
        script=Script("prepare_spectra.py"),
        spectra=JOB.spectra,
        matrix=lambda wildcards: PLAN.matrix(wildcards.get("protocol")),
        spectra_digest=JOB.spectra_digest,
        preparation=STUDY.preparation,
        strict=True,
    shell:
        "SAMEFOLD_WORKERS={threads} {params.script} {log:q}"


use rule prepare_spectra as prepare_external_spectra with:
    input:
        table=rules.read_given_folds.output.table,
        studied=[TABLE] if STUDY.spectra and STUDY.spectra.matrix else [],
    output:
        prepared=FILES.work("external/{protocol}.pickle"),
    log:
        FILES.log("prepare_external_spectra/{protocol}"),
    params:
        strict=False,


rule average_spectra:
    input:
        table=TABLE,
        task=FILES.task(),
    output:
        means=FILES.table("mean_spectra_{target}"),
    log:
        FILES.log("average_spectra/{target}"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("average_spectra.py"),
    shell:
        "{params.script} {log:q}"
