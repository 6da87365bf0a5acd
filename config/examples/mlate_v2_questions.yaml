# The five questions that reviewers ask, put to the printability of MLATE V2's 1,171 scaffolds
# (Rafieyan, Ansari and Vasheghani-Farahani, 2024). benchmarks/README.md has the answers.
#
# To use a copy on disk in place of the download, add: --config 'data={path: df.xlsx}'
name: mlate_v2_questions
seed: 42

data:
  url: https://raw.githubusercontent.com/saeedrafieyan/MLATE/09ccf6bf0b6228fdba22626d02ddfbd5e0320380/V2/df.xlsx
  sha256: 5e89f4fdf165d4ba625be47ae307c8ee222934468eddbff582f7722f53d8f6d9
  group:
    column: DOI
    merge: ["10.1007/s10856-019-6258-*"]
  ignore: [Reference, Printability, Cell Response, Scaffold Quality (P*C)]

targets:
  printability: {column: Printability, ordinal: true}

# Is it better than chance? That is always asked.
# Is it stable? Three repeats divide the studies in three ways.
protocols:
  random: {kind: random, folds: 5}
  by_study: {kind: grouped, folds: 5, repeats: 3}

models: [majority, logistic_regression, random_forest, lightgbm]
tuning: {trials: 0, inner_folds: 3}
search:
  random_forest: {n_estimators: 100}

# Which inputs matter: the cells, or the printing settings?
ablations:
  protocols: [by_study]
  sets:
    no_cells: {without: [Cell Type, Cell_Density_(cells/mL)]}
    no_printing: {without: {from: Extrusion_Pressure (kPa), to: Substrate_Temperature_(°C)}}
    no_materials: {without: {from: Alginate (%w/v), to: PBS (M)}}

# Would more data help?
learning_curve: {protocols: [by_study]}

# For whom does it work?
subgroups: [Cell Type, Extrusion_Pressure (kPa)]
