# LightGBM, XGBoost and CatBoost, on the CPU.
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
  - lightgbm=4.7.*
  - py-xgboost-cpu=3.*
  - catboost=1.2.*=cpu*
