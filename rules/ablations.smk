# Which inputs matter?
rule compare_ablations:
    input:
        **WITH_VARIANTS,
    output:
        table=FILES.table("ablations"),
    log:
        FILES.log("compare_ablations"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("compare_ablations", "scoring", "ablations"),
    shell:
        "{params.job} {log:q}"


if STUDY.ablations:
    TABLES += rules.compare_ablations.output
