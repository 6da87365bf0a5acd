# 400 spectra of 100 cultures of 20 isolates, from the R package MALDIrppa,
# doi 10.1093/bioinformatics/btx628, GPL >= 2. It expects them as two-column text files anywhere
# under rppa/, each named for its SpectID, beside rppa/labels.csv.
name: rppa

data:
  path: rppa/labels.csv
  group: culture

spectra:
  root: rppa
  column: SpectID
  # The files hold one point every 3.5 to 8 Da, over this range.
  min_mz: 2500
  max_mz: 13000
  bin_width: 6
  unusable: drop  # one spectrum is all zero

targets:
  isolate: {column: Isolate}

protocols:
  by_culture: {kind: grouped, folds: 5}

# Five conventional models, MaldiMLP, MaldiTransformer and their ensemble.
preset: standard

tuning: {metric: balanced_accuracy}
