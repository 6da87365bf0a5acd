# 96 raw Bruker flex spectra, measured by B. R. Thoma, from the R package MALDIquantExamples,
# GPL >= 3. It expects their folders under species96/spectra/, and species96/labels.csv with each
# one's path, and the species and spot that the folder names give.
name: species96

data:
  path: species96/labels.csv
  group: spot

spectra: {root: species96, column: path}

targets:
  species: {column: species}

protocols:
  by_spot: {kind: grouped, folds: 4}

models: [logistic_regression, random_forest, MaldiTransformer, MaldiMLP, MaldiCNN, MaldiResNet]

tuning: {trials: 0, metric: balanced_accuracy}
