rule draw_figure_s10:
    input:
        history=rules.collect_training.output.history,
    output:
        [f"{RESULTS}/figures/figure_S10_{{target}}.{suffix}" for suffix in STUDY.style.formats],
    log:
        f"{LOGS}/draw_figure_s10/{{target}}.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=lambda wildcards: settings(
            target=wildcards.target, style=STUDY.style, simulated=PLAN.simulated
        ),
        code=fingerprint("draw_figure_s10"),
    shell:
        "run_script draw_figure_s10 --history {input.history:q} --output {output:q}"
        " --settings {params.settings:q} --log {log:q}"


FIGURES = expand(rules.draw_figure_s10.output, target=STUDY.targets) if PLAN.networks else []
