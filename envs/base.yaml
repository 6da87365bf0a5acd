# Data, folds, scikit-learn's models, tables and figures. No torch.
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
  - chardet=7.4.*
  - pyteomics=5.0.*
  - psims=1.4.*
  - lxml=6.*
  - python-calamine=0.6.*
  - matplotlib-base=3.11.*
  - fonttools=4.*
  - pillow>=10
  - pybaselines=1.2.*
  - jinja2=3.1.*
  - python-docx=1.2.*
  - xlsxwriter=3.2.*
  # Optuna 4, the newest on conda-forge, would draw other trials than a pip installation's.
  # conda-forge has no pyreadstat for this Python.
  - pip
  - pip: [optuna==5.1.*, pyreadstat==1.3.*]
