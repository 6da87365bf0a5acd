# Every model's library at once, and shap: for Shapley values, and for explaining an ensemble.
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
  - pytorch-cpu=2.13.0
  - lightgbm=4.7.0=cpu*
  - xgboost=3.2.0=cpu*
  - catboost=1.2.10
  - numba
  # conda-forge lacks these, or these versions.
  - pip
  - pip: [msgspec==0.23.*, optuna==5.1.0, tabm==0.0.3, rtdl_num_embeddings==0.0.12, tabicl==2.2.0, shap==0.51.0]
