# Every model's library at once, and shap: for Shapley values, and for explaining an ensemble.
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
  - pytorch-cpu=2.13.*
  - lightgbm=4.7.*
  - xgboost=3.4.*=cpu*
  - catboost=1.2.*
  - shap=0.50.*=cpu*
  # Optuna 4, the newest on conda-forge, would draw other trials than a pip installation's.
  - pip
  - pip: [optuna==5.1.*, tabm==0.0.3, rtdl_num_embeddings==0.0.12, tabicl==2.2.0]
