# Ceftriaxone resistance of E. coli in DRIAMS (Weis et al. 2022, doi 10.5061/dryad.bzkh1899q).
# It expects the archives of sites A and B, unpacked as they are, under DRIAMS/.
# docs/spectra.md says what its patient numbers can and cannot keep apart.
name: driams

data:
  path: DRIAMS/DRIAMS-A/id/*/*_strat.csv  # the _clean.csv files name no patients
  id: code
  # Species differ in resistance, so a model of several would mostly learn the species.
  keep: {species: [Escherichia coli]}
  # Only site A has patient_no, and a patient gets a new one in each year.
  # For another site, remove this line and read its _clean.csv.
  group: {column: patient_no, blank: alone}

spectra:
  root: DRIAMS/DRIAMS-A/binned_6000  # or preprocessed, or raw; then change site_b's root too
  column: code
  unusable: drop  # a code without a file is left out

targets:
  ceftriaxone:
    column: Ceftriaxone
    # This suits results from before 2019; since then, EUCAST's I means susceptible at a higher dose.
    # Remove it for an antibiotic that has no I.
    merge: {R: [R, I]}
    drop_classes: ["-"]  # not tested
    mixed: drop  # cells that hold several tests, such as R(1), S(1)
    positive: R

protocols:
  # The year is in each label file's name.
  later_year: {kind: temporal, column: source_file, test_from: 2018}
  site_b:
    kind: external
    path: DRIAMS/DRIAMS-B/id/2018/2018_clean.csv
    root: DRIAMS/DRIAMS-B/binned_6000

models: [logistic_regression, random_forest, lightgbm, MaldiTransformer]

tuning: {trials: 5, inner_folds: 3, metric: roc_auc, stopping_metric: log_loss}

decision: {very_major_error: 0.03}  # a threshold that should miss at most 3% of resistant isolates

# explain: true  # names the peaks that drive the forest
