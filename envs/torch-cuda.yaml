# The networks, on a GPU. To build it on a machine without one, set CONDA_OVERRIDE_CUDA.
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
  - pytorch-gpu=2.*
