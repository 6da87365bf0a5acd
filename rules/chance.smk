# Is it better than chance?
rule compare_with_chance:
    input:
        **SCORED,
    output:
        table=FILES.table("chance"),
    log:
        FILES.log("compare_with_chance"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("compare_with_chance", "scoring", "checks"),
    shell:
        "{params.job} {log:q}"


TABLES += rules.compare_with_chance.output
