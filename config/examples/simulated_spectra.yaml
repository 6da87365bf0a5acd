# SIMULATED MALDI-TOF spectra, offline, in a few minutes on two cores.
# For your own, give data.path (the labels) and spectra.root (the files) in place of `simulate`.
name: simulated_spectra

data:
  simulate: {rows: 160, groups: 40, seed: 0}
  group: Strain

spectra: {column: file, max_mz: 12500, bin_width: 6}

targets:
  species: {column: Species}

protocols:
  random: {kind: random, folds: 3}
  by_strain: {kind: grouped, folds: 3}

models: [logistic_regression, random_forest, MaldiMLP, MaldiTransformer]

tuning: {trials: 2, validation_fraction: 0.2}

search:
  random_forest: {n_estimators: 100}
  MaldiTransformer: {depth: 1}
