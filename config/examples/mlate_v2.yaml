# MLATE V2: 1,171 bioprinted scaffolds, compiled and labelled by Rafieyan, Ansari and
# Vasheghani-Farahani (2024), doi 10.1088/1758-5090/ad6374. Sized for 45 minutes on two cores.
#
# To use a copy on disk in place of the download:
#   snakemake --configfile config/examples/mlate_v2.yaml --config 'data={path: df.xlsx}'
name: mlate_v2
seed: 42

data:
  url: https://raw.githubusercontent.com/saeedrafieyan/MLATE/09ccf6bf0b6228fdba22626d02ddfbd5e0320380/V2/df.xlsx
  sha256: 5e89f4fdf165d4ba625be47ae307c8ee222934468eddbff582f7722f53d8f6d9
  group:
    column: DOI
    # One study whose DOI was dragged down twelve rows, counting up from -3 to -14.
    merge: ["10.1007/s10856-019-6258-*"]
  # Reference names the study, and Scaffold Quality is the product of the two targets.
  ignore: [Reference, Printability, Cell Response, Scaffold Quality (P*C)]

targets:
  printability: {column: Printability, ordinal: true}
  cell_response: {column: Cell Response, ordinal: true}

protocols:
  random: {kind: random, folds: 5}
  by_study: {kind: grouped, folds: 5}

preprocess:
  - {columns: Cell Type, encode: binary}
  - {scale: minmax}

models:
  - majority
  - logistic_regression
  - random_forest
  - lightgbm
  - MLP
  - ResNet
  - 1D_CNN
  - FT_Transformer
  - TabNet_Lite
  - NODE_Lite

tuning: {trials: 30}

# Which columns drive the chosen model on new studies, and in which direction.
explain: true

# The other networks search their full spaces. For these two, that takes days on two cores.
search:
  1D_CNN: {n_layers: [1, 2], hidden_dim: [32, 64], max_epochs: 80}
  FT_Transformer: {n_layers: 1, hidden_dim: [32, 128], max_epochs: 80}

labels:
  printability: printability
  cell_response: cell response
  random: random folds
  by_study: folds by study
  Cell Type: cell type
  Cell_Density_(cells/mL): cell density (cells/mL)
  Physical_Crosslinking_Durantion_(s): physical crosslinking time (s)
  Photocrosslinking_Duration_(s): photocrosslinking time (s)
  Extrusion_Pressure (kPa): extrusion pressure (kPa)
  Extrusion_Rate_Lengthwise_(mm/s): extrusion rate (mm/s)
  Extrusion_Rate_Volume-wise_(mL/s): extrusion rate (mL/s)
  Nozzle_Movement_Speed_(mm/s): nozzle speed (mm/s)
  Nozzle_Diameter_(µm): nozzle diameter (µm)
  Syringe_Temperature_(°C): syringe temperature (°C)
  Substrate_Temperature_(°C): substrate temperature (°C)

manuscript:
  text: mlate_v2/paper.md
  main: [printability.table_1, table.leaderboard, random_vs_grouped, printability.confusion]
