if STUDY.source.url and not STUDY.source.path:

    rule download_data:
        output:
            data=PLAN.data_file,
        log:
            FILES.log("download_data"),
        localrule: True
        conda:
            "../envs/base.yaml"
        resources:
            **SMALL,
            gpu=0,
        params:
            job=job("download_data", "source"),
        shell:
            "{params.job} {log:q}"


if PLAN.simulated and not STUDY.spectra:

    rule simulate_data:
        output:
            data=PLAN.data_file,
        log:
            FILES.log("simulate_data"),
        localrule: True
        conda:
            "../envs/base.yaml"
        resources:
            **SMALL,
            gpu=0,
        params:
            job=job("simulate_data", "simulation"),
        shell:
            "{params.job} {log:q}"


rule read_data:
    input:
        after=PLAN.made_data,
    output:
        table=FILES.rows(spectra=False),
    log:
        FILES.log("read_data"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("read_data", "reading", "strict", "file_names", "keep", reads="data"),
    shell:
        "{params.job} {log:q}"


use rule read_data as read_given_folds with:
    input:
        after=PLAN.made_data,
        studied=lambda wildcards: PLAN.read_like(wildcards.protocol),
    output:
        table=FILES.work("given/{protocol}.pickle"),
    log:
        FILES.log("read_given_folds/{protocol}"),


rule define_task:
    input:
        table=TABLE,
    output:
        task=FILES.task(),
    log:
        FILES.log("define_task/{target}"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("define_task", "target", "selection"),
    shell:
        "{params.job} {log:q}"


rule audit_data:
    input:
        table=TABLE,
        tasks=TASKS,
        given=[file for name in STUDY.protocols for file in PLAN.other_table(name)],
    output:
        record=FILES.audit,
        text=FILES.audit_text,
        quality=FILES.table("spectrum_quality") if STUDY.spectra else [],
        examples=FILES.table("spectrum_examples") if STUDY.spectra else [],
    log:
        FILES.log("audit_data"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("audit_data", "protocols", "validation", "seed", "accept"),
    shell:
        "{params.job} {log:q}"


# Fails while the audit has a finding that would make the scores wrong.
rule require_answers:
    input:
        audit=FILES.audit,
    output:
        record=ANSWERED,
    log:
        FILES.log("require_answers"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("require_answers"),
    shell:
        "{params.job} {log:q}"
