# Would more data help?
rule score_learning_curve:
    input:
        **WITH_VARIANTS,
    output:
        table=FILES.table("learning_curve"),
    log:
        FILES.log("score_learning_curve"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        job=job("score_learning_curve", "scoring", "learning_curve"),
    shell:
        "{params.job} {log:q}"


if STUDY.learning_curve:
    TABLES += rules.score_learning_curve.output
