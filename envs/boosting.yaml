# LightGBM and XGBoost, on the CPU.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy=2.5.*
  - scipy=1.18.*
  - pandas=3.0.*
  - msgspec=0.21.*
  - pyarrow=25.*
  - scikit-learn=1.9.*
  - threadpoolctl=3.7.*
  - lightgbm=4.7.*
  - xgboost=3.4.*=cpu*
  # Optuna 4, the newest on conda-forge, would draw other trials than a pip installation's.
  - pip
  - pip: [optuna==5.1.*]
