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
        questions_code=PLAN.fingerprint(*(question.module for question in ASKED.values())),
    shell:
        "{params.script} {log:q}"


FIGURES = [*rules.write_report.input.figures, *rules.write_report.output]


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
