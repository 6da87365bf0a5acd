# Every model's library at once. Only an ensemble's permutation importance needs it.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy=2.5.*
  - scipy=1.18.*
  - pandas=3.0.*
  - pyarrow=25.*
  - scikit-learn=1.9.*
  - threadpoolctl=3.7.*
  - optuna=4.8.*
  - pytorch-cpu=2.13.*
  - lightgbm=4.7.*
  - xgboost=3.4.*=cpu*
  - catboost=1.2.*
  - pip
  - pip: [tabm==0.0.3, rtdl_num_embeddings==0.0.12, tabicl==2.2.0]
