# Data, folds, scikit-learn's models, tables and figures. No torch.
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
  - chardet=7.4.*
  - pyteomics=5.0.*
  - psims=1.4.*
  - lxml=6.*
  - python-calamine=0.6.*
  - matplotlib-base=3.11.*
  - pybaselines=1.2.*
  - jinja2=3.1.*
  - xlsxwriter=3.2.*
