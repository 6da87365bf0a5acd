# Data, folds, scikit-learn's models, tables and figures. No torch.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy=2.*
  - scipy=1.*
  - pandas=3.0.*
  - pyarrow
  - scikit-learn=1.9.*
  - threadpoolctl=3.*
  - optuna=4.8.*
  - charset-normalizer=3.*
  - python-calamine
  - matplotlib-base=3.11.*
  - pybaselines=1.2.*
