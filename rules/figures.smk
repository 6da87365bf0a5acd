rule draw_figure:
    input:
        tables=TABLES,
        after=[ANSWERED, *LABELS_CHECKED],
    output:
        pictures=[FILES.picture("{figure}_{target}", suffix) for suffix in STUDY.style.formats],
        data=FILES.figure_data("{figure}_{target}"),
        caption=FILES.caption("{figure}_{target}"),
        legend=FILES.legend("{figure}_{target}"),
        preview=report(
            FILES.preview("{figure}_{target}"),
            caption="caption.rst",
            category="Figures",
            subcategory="{target}",
            labels={"figure": "{figure}"},
        ),
    log:
        FILES.log("draw_figure/{figure}_{target}"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("draw_figure.py", libraries="figures"),
        figure=JOB.figure,
        style=STUDY.style,
    shell:
        "{params.script} {log:q}"


rule write_report:
    input:
        tables=TABLES,
        figures=[
            file
            for target in STUDY.targets
            for file in expand(
                rules.draw_figure.output, figure=PLAN.figures_of(target), target=target
            )
        ],
        after=ANSWERED,
    output:
        page=FILES.report,
        answer=FILES.answer,
        record=FILES.study_record,
        drafts=list(FILES.drafts.values()),
        saved_style=FILES.style,
        authored=FILES.authored,
    log:
        FILES.log("write_report"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("write_report.py", libraries="figures"),
        style=STUDY.style,
        text=lambda wildcards: PLAN.manuscript_text,
        exhibits=lambda wildcards: STUDY.manuscript.main,
        questions_code=PLAN.fingerprint(*(question.module for question in ASKED.values())),
    shell:
        "{params.script} {log:q}"


FIGURES = [*rules.write_report.input.figures, *rules.write_report.output]


# A job of its own, since Snakemake removes the outputs of one that fails.
rule require_references:
    input:
        authored=FILES.authored,
        after=removal,
    output:
        record=FILES.record("references_found.json"),
    log:
        FILES.log("require_references"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("require_references.py", libraries="figures"),
    shell:
        "{params.script} {log:q}"


FIGURES += rules.require_references.output if PLAN.has_author else []


# What an earlier config left among the tables and figures.
rule remove_outdated:
    output:
        listing=temp(FILES.work("removed.txt")),
    log:
        FILES.log("remove_outdated"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **SMALL,
        gpu=0,
    params:
        script=Script("remove_outdated.py"),
        files=outdated,
    shell:
        "{params.script} {log:q}"
