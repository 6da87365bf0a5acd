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
            script=Script("download_data.py"),
            source=STUDY.source,
        shell:
            "{params.script} {log:q}"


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
            script=Script("simulate_data.py"),
            simulation=STUDY.source.simulate,
        shell:
            "{params.script} {log:q}"


rule read_data:
    input:
        made=PLAN.made_data,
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
        script=Script("read_data.py"),
        data=JOB.data,
        file_names=lambda wildcards: PLAN.file_names,
        reading=STUDY.reading,
        keep=STUDY.selection.keep,
        strict=True,
    shell:
        "{params.script} {log:q}"


use rule read_data as read_given_folds with:
    input:
        made=PLAN.made_data,
        studied=lambda wildcards: PLAN.read_like(wildcards.protocol),
    output:
        table=FILES.work("given/{protocol}.pickle"),
    log:
        FILES.log("read_given_folds/{protocol}"),
    localrule: True  # which `with` would reset
    params:
        file_names=None,
        reading=JOB.reading,
        keep=JOB.keep,
        strict=False,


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
        script=Script("define_task.py"),
        target=JOB.target,
        selection=STUDY.selection,
    shell:
        "{params.script} {log:q}"


rule audit_data:
    input:
        table=TABLE,
        tasks=TASKS,
        given=[file for name in STUDY.protocols for file in PLAN.other_table(name)],
    output:
        record=FILES.audit,
        text=FILES.audit_text,
        tables=[FILES.table(name) for name in STUDY.input_kind.tables],
    log:
        FILES.log("audit_data"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("audit_data.py"),
        protocols=STUDY.protocols,
        validation=STUDY.validation,
        seed=STUDY.seed,
        accept=STUDY.accept,
    shell:
        "{params.script} {log:q}"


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
        script=Script("require_answers.py"),
    shell:
        "{params.script} {log:q}"


rule check_labels:
    input:
        table=TABLE,
        tasks=TASKS,
    output:
        record=FILES.work("labels_checked.json"),
    log:
        FILES.log("check_labels"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("check_labels.py"),
        labels=lambda wildcards: STUDY.style.labels,
        protocols=list(STUDY.protocols),
        models=list(STUDY.models),
    shell:
        "{params.script} {log:q}"


LABELS_CHECKED = rules.check_labels.output if STUDY.style.labels else []
CHECKS += LABELS_CHECKED
