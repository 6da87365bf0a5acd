# The default study: offline, on SIMULATED scaffolds, in about a minute on two cores.
# It shows the workflow, and says nothing about which model is best. config/README.md explains the keys.
name: simulated_scaffolds
seed: 42

data:
  simulate: {rows: 480, groups: 40, seed: 0}
  group: Study
  ignore: [Tissue, Printability, Cell Response]

targets:
  printability: {column: Printability, ordinal: true}

protocols:
  random: {kind: random, folds: 3}
  by_study: {kind: grouped, folds: 3}

models:
  - majority
  - logistic_regression
  - random_forest
  - MLP
  - ResNet
  - 1D_CNN
  - FT_Transformer
  - TabNet_Lite
  - NODE_Lite

tuning: {trials: 4, patience: 15, validation_fraction: 0.2}

# Small spaces, to keep the run short. Leave `search` out for the full ones.
search:
  random_forest: {n_estimators: 100}
  MLP: &small {n_layers: [1, 3], hidden_dim: [64, 128], batch_size: [64, 128], max_epochs: 80}
  ResNet: *small
  TabNet_Lite: *small
  NODE_Lite: *small
  1D_CNN: {n_layers: [1, 2], hidden_dim: 32, batch_size: 64, max_epochs: 80}
  FT_Transformer: {n_layers: 1, hidden_dim: 32, batch_size: 64, max_epochs: 80}
