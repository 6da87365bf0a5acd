# TabICL, on a GPU. To build it on a machine without one, set CONDA_OVERRIDE_CUDA.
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
  - pytorch-gpu=2.13.*
  - einops
  - huggingface_hub
  - psutil
  - tqdm
  # Its makers publish it on PyPI alone.
  # Optuna 4, the newest on conda-forge, would draw other trials than a pip installation's.
  - pip
  - pip: [optuna==5.1.*, tabicl==2.2.0]
