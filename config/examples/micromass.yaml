# MicroMass: 571 binned spectra of 213 strains of 20 species. Mahé et al. (2014),
# doi 10.24432/C5T61S, CC BY 4.0. Unpack it into micromass/ in the working directory.
name: micromass

data:
  path: micromass/pure_spectra_metadata.csv
  group: Strain

spectra:
  matrix: micromass/pure_spectra_matrix.csv

targets:
  species: {column: Species}

protocols:
  by_strain: {kind: grouped, folds: 5}

models: [logistic_regression, random_forest, MaldiTransformer]

tuning: {trials: 6, metric: balanced_accuracy, stopping_metric: log_loss}
