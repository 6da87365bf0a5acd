# For whom does it work?
rule list_levels:
    input:
        table=TABLE,
        tested=[PLAN.tested(protocol) for protocol in STUDY.protocols],
    output:
        levels=LEVELS,
    log:
        FILES.log("list_levels"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("list_levels", "protocols", "subgroups"),
    shell:
        "{params.job} {log:q}"


rule score_subgroups:
    input:
        **SCORED,
        levels=LEVELS,
    output:
        table=FILES.table("subgroups"),
    log:
        FILES.log("score_subgroups"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("score_subgroups", "scoring"),
    shell:
        "{params.job} {log:q}"


if STUDY.subgroups:
    TABLES += rules.score_subgroups.output
