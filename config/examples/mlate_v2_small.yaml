# MLATE V2's printability (Rafieyan, Ansari and Vasheghani-Farahani, 2024) with small, untuned networks.
# It makes the README's answer and Figure S10. mlate_v2.yaml is the whole study.
#
# To use a copy on disk in place of the download, add: --config 'data={path: df.xlsx}'
name: mlate_v2_small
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

tuning: {trials: 0}

search:
  MLP: &small {n_layers: 2, hidden_dim: 64, max_epochs: 80}
  ResNet: *small
  TabNet_Lite: *small
  NODE_Lite: *small
  1D_CNN: &smaller {n_layers: 1, hidden_dim: 32, max_epochs: 80}
  FT_Transformer: *smaller
