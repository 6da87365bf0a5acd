rule draw_figure_s10:
    input:
        history=rules.collect_training.output.history,
    output:
        figure_files("figure_S10"),
    log:
        f"{LOGS}/draw_figure_s10/{{target}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=lambda wildcards: figure_settings(wildcards, target=wildcards.target),
        code=fingerprint("draw_figure_s10"),
    shell:
        "run_script draw_figure_s10 --history {input.history:q} --output {output:q}"
        " --settings {params.settings:q} --log {log:q}"


rule draw_mean_spectra:
    input:
        means=rules.average_spectra.output.means,
    output:
        figure_files("mean_spectra"),
    log:
        f"{LOGS}/draw_mean_spectra/{{target}}.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=0,
    params:
        settings=lambda wildcards: figure_settings(wildcards),
        code=fingerprint("draw_mean_spectra"),
    shell:
        "run_script draw_mean_spectra --means {input.means:q} --output {output:q}"
        " --settings {params.settings:q} --log {log:q}"


FIGURES = [
    *expand(rules.draw_figure_s10.output, target=STUDY.targets if PLAN.networks else []),
    *expand(rules.draw_mean_spectra.output, target=STUDY.targets if STUDY.spectra else []),
]
