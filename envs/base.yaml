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
  - charset-normalizer=3.5.*
  - python-calamine=0.6.*
  - matplotlib-base=3.11.*
  - pybaselines=1.2.*
  - jinja2=3.1.*
  - xlsxwriter=3.2.*
