# Is it stable?
rule score_repeats:
    input:
        **SCORED,
    output:
        table=FILES.table("repeats"),
    log:
        FILES.log("score_repeats"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("score_repeats", "scoring"),
    shell:
        "{params.job} {log:q}"


if any(protocol.repeats > 1 for protocol in STUDY.protocols.values()):
    TABLES += rules.score_repeats.output
