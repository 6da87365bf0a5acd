# Data, folds, scikit-learn's models, tables and figures. No torch.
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
  - pyteomics=5.0.*
  - psims=1.4.*
  - lxml=6.*
  - python-calamine=0.6.*
  - matplotlib-base=3.11.*
  - fonttools=4.*
  - pillow>=10
  - pybaselines=1.2.1
  - jinja2=3.1.*
  - markdown-it-py=4.*
  - python-docx=1.2.*
  - xlsxwriter=3.2.*
  # conda-forge lacks these, or these versions.
  - pip
  - pip: [chardet==7.8.*, msgspec==0.23.*, optuna==5.1.0, pyreadstat==1.3.*]
