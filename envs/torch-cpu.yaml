# The networks, on the CPU.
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
  # TabM's authors publish it on PyPI alone.
  - pip
  - pip: [tabm==0.0.3, rtdl_num_embeddings==0.0.12]
