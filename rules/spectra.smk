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
            job=job("simulate_spectra", "simulation"),
        shell:
            "{params.job} {log:q}"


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
        job=job(
            "prepare_spectra", "spectra", "preparation", "spectra_digest", "strict", reads="matrix"
        ),
    shell:
        "SAMEFOLD_WORKERS={threads} {params.job} {log:q}"


use rule prepare_spectra as prepare_external_spectra with:
    input:
        table=rules.read_given_folds.output.table,
        studied=[TABLE] if STUDY.spectra and STUDY.spectra.matrix else [],
    output:
        prepared=FILES.work("external/{protocol}.pickle"),
    log:
        FILES.log("prepare_external_spectra/{protocol}"),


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
        job=job("average_spectra"),
    shell:
        "{params.job} {log:q}"
