# Numeric targets beside a graded one: offline, on SIMULATED scaffolds. See docs/data.md.
name: simulated_regression

data:
  simulate: {rows: 480, groups: 40, seed: 0, measured: true}
  group: Study
  ignore: [Tissue, Cell Response]

targets:
  viability: {column: Viability (%), kind: regression}
  modulus: {column: Modulus (kPa), kind: regression, transform: log, metric: mae}
  printability: {column: Printability, ordinal: true}

protocols:
  random: {kind: random, folds: 3}
  by_study: {kind: grouped, folds: 3}

models: [majority, logistic_regression, random_forest, MLP, ensemble]

tuning: {trials: 3, inner_folds: 3, patience: 15}

search:
  random_forest: {n_estimators: 100}
  MLP: {n_layers: [1, 3], hidden_dim: [64, 128], batch_size: [64, 128], max_epochs: 80}
