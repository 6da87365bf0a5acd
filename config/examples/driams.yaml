# Ceftriaxone resistance of E. coli in DRIAMS (Weis et al. 2022, doi 10.5061/dryad.bzkh1899q).
# It expects the archives of sites A and B, unpacked as they are, under DRIAMS/.
# docs/driams.md explains each choice.
name: driams

data:
  path: DRIAMS/DRIAMS-A/id/*/*_strat.csv  # the _clean.csv files name no patients
  id: code
  keep: {species: [Escherichia coli]}
  # Only site A has patient_no, and a patient gets a new one in each year.
  group: {column: patient_no, blank: alone}

spectra:
  root: DRIAMS/DRIAMS-A/binned_6000  # or preprocessed, or raw; then change site_b's root too
  column: code
  unusable: drop

targets:
  ceftriaxone:
    column: Ceftriaxone
    merge: {R: [R, I]}
    drop_classes: ["-"]
    mixed: drop
    positive: R

protocols:
  later_year: {kind: temporal, column: source_file, test_from: 2018}
  site_b:
    kind: external
    path: DRIAMS/DRIAMS-B/id/2018/2018_clean.csv
    root: DRIAMS/DRIAMS-B/binned_6000

models: [logistic_regression, random_forest, lightgbm, MaldiTransformer]

tuning: {trials: 5, inner_folds: 3, metric: roc_auc, stopping_metric: log_loss}

decision: {very_major_error: 0.03}

# explain: true  # names the peaks that drive the forest
