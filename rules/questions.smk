# One rule serves every question that works from predictions. analysis/registry.py lists them.
from samefold.analysis.registry import QUESTIONS

ASKED = {name: question for name, question in QUESTIONS.items() if name in PLAN.figures.values()}
FROM_PREDICTIONS = [name for name, question in ASKED.items() if question.from_predictions]


rule ask_question:
    input:
        unpack(question_inputs),
    output:
        table=FILES.table("{question}"),
    log:
        FILES.log("ask_question/{question}"),
    wildcard_constraints:
        question=one_of(FROM_PREDICTIONS),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("ask_question.py"),
        module=lambda wildcards: ASKED[wildcards.question].module,
        module_code=lambda wildcards: PLAN.fingerprint(ASKED[wildcards.question].module),
        scoring=PLAN.scoring,
        settings=question_settings,
    shell:
        "{params.script} {log:q}"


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
        script=Script("list_levels.py"),
        protocols=list(STUDY.protocols),
        subgroups=lambda wildcards: STUDY.subgroups,
    shell:
        "{params.script} {log:q}"


TABLES += expand(rules.ask_question.output, question=FROM_PREDICTIONS)
