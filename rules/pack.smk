# A final model's file, to hand on: with its card, and without what it knows of single rows.
rule pack_final_model:
    input:
        fitted=FILES.fitted(model="{packed}"),
        table=TABLE,
        task=FILES.task(),
        tables=[FILES.provenance, FILES.audit, FILES.table("metrics"), FILES.table("splits")],
    output:
        model=FILES.final(model="{packed}"),
    log:
        FILES.log("pack_final_model/{target}/{packed}"),
    wildcard_constraints:
        packed=one_of(STUDY.models),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("pack_final_model.py"),
        style=STUDY.style,
    shell:
        "{params.script} {log:q}"


FINAL_MODELS = expand(FILES.final(), target=STUDY.targets, model=STUDY.final_models)
