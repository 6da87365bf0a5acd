# The networks, on the CPU.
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
  - pytorch-cpu=2.13.*
