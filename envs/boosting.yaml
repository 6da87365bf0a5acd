# LightGBM and XGBoost, on the CPU.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy=2.4.6
  - scipy=1.17.1
  - pandas=3.0.6
  - pyarrow=25.*
  - scikit-learn=1.9.1
  - threadpoolctl=3.7.*
  - lightgbm=4.7.0=cpu*
  - xgboost=3.2.0=cpu*
  # conda-forge lacks these, or these versions.
  - pip
  - pip: [msgspec==0.23.*, optuna==5.1.0]
