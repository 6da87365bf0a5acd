rule draw_figure:
    input:
        tables=TABLES,
        provenance=rules.record_provenance.output.record,
    output:
        pictures=[f"{RESULTS}/figures/{{name}}_{{target}}.{end}" for end in STUDY.style.formats],
        data=f"{RESULTS}/figures/data/{{name}}_{{target}}.csv",
        caption=f"{RESULTS}/figures/captions/{{name}}_{{target}}.txt",
        preview=report(
            f"{WORK}/previews/{{name}}_{{target}}.png",
            caption="caption.rst",
            category="Figures",
            subcategory="{target}",
            labels={"figure": "{name}"},
        ),
    log:
        f"{LOGS}/draw_figure/{{name}}_{{target}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=figure_settings,
        code=figure_code,
    shell:
        "NEEDS=figures run_script draw_figure --provenance {input.provenance:q}"
        " --settings {params.settings:q} --log {log:q}"


rule write_report:
    input:
        tables=TABLES,
        provenance=rules.record_provenance.output.record,
        figures=expand(rules.draw_figure.output, name=FIGURE_NAMES, target=STUDY.targets),
    output:
        page=f"{RESULTS}/report.html",
        methods=f"{RESULTS}/methods.md",
        tables=[f"{RESULTS}/manuscript/tables.{end}" for end in ("xlsx", "tex", "md")],
        style=f"{RESULTS}/figures/style.json",
    log:
        f"{LOGS}/write_report.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=fixed(style=STUDY.style),
        code=fingerprint("write_report"),
    shell:
        "NEEDS=figures run_script write_report --provenance {input.provenance:q}"
        " --settings {params.settings:q} --log {log:q}"


FIGURES = [*rules.write_report.input.figures, *rules.write_report.output]
