# MLATE V3, the manuscript's study at its full budget: a job for a cluster with GPUs.
# This config has not met the real file; it is tested on simulated rows under the real header.
# benchmarks/README.md lists where it departs from the manuscript's method, and why.
name: mlate_v3
seed: 42
precision: float32

data:
  # The checksum is not known. The first download prints it: add it here as sha256.
  url: https://raw.githubusercontent.com/saeedrafieyan/MLATE/5cf796164309a22d886bddc77cbfb6b9253c2040/V3/01_data/processed/MLATE_V3_dataset.csv
  group: DOI
  ignore:
    - Reference
    - target_tissue
    - target_tissue_all
    - is_cancer_model
    - Printability
    - Cell Response
    - dup_group_id
    - label_conflict

targets:
  printability: {column: Printability, ordinal: true}
  cell_response: {column: Cell Response, ordinal: true}
  with_cells: {column: Cell Response, ordinal: true, drop_classes: [1]}

protocols:
  random: {kind: random, test_fraction: 0.2, stratify: Printability}
  by_study: {kind: grouped, test_fraction: 0.2}
  by_tissue: {kind: leave_one_out, column: target_tissue, min_test_rows: 30}
  # The manuscript's optional cross-validation:
  # random_cv: {kind: random, folds: 10}
  # by_study_cv: {kind: grouped, folds: 10}

# 130 biomaterials + 8 bits + 1 density + 7 printing parameters with 7 flags = 153 features.
preprocess:
  - columns: {from: Alginate (%w/v), to: MXene (mg/ml)}
    impute: nonzero_median
    flag_missing: false
    scale: minmax
    clip: false
  - columns: Cell Line
    encode: binary
    bits: 8
  - columns: Cell Density (million cells/mL)
    impute: {median_by: Cell Line}
    flag_missing: false
    scale: minmax
    clip: false
  - columns: {pattern: Temperature}
    impute: 22
    flag_missing: true
    scale: minmax
    clip: false
  - columns: {from: Physical Crosslinking Duration (s), to: Nozzle Diameter (µm)}
    flag_missing: true
    scale: minmax
    clip: false

models:
  - majority
  - logistic_regression
  - knn
  - svm
  - random_forest
  - extra_trees
  - bagged_trees
  - hist_gradient_boosting
  - lightgbm
  - xgboost
  - catboost
  - MLP
  - ResNet
  - 1D_CNN
  - FT_Transformer
  - TabNet_Lite
  - NODE_Lite

tuning:
  trials: 30
  metric: weighted_f1
  stopping_metric: macro_f1
  inner_folds: 1
  validation_fraction: 0.15
  patience: 25
  pruning: median
  start_from_defaults: false

# The published space: one range of rates for all four optimisers, and a tuned cap on epochs.
search:
  lightgbm: {extra_trees: false}
  MLP: &published {lr: [0.0001, 0.01], max_epochs: [100, 400]}
  ResNet: *published
  1D_CNN: *published
  FT_Transformer: *published
  TabNet_Lite: *published
  NODE_Lite: *published
