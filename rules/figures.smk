rule draw_figure:
    input:
        tables=TABLES,
        after=ANSWERED,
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
        job=job("draw_figure", "figure", "style", libraries="figures"),
    shell:
        "{params.job} {log:q}"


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
        job=job("write_report", "style", libraries="figures"),
    shell:
        "{params.job} {log:q}"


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
        job=job("remove_outdated", files=outdated),
    shell:
        "{params.job} {log:q}"
