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

# Five conventional models, MaldiMLP, MaldiTransformer and their ensemble.
preset: standard

tuning: {metric: balanced_accuracy}
