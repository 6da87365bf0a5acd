$schema: https://json-schema.org/draft/2020-12/schema
description: A samefold study. README.md beside this file explains every key and its default.

$defs:
  name: &name
    type: string
    pattern: '^\w[\w.+-]{0,79}$'
    description: It goes into file names, so use letters, digits and _ . + - only, 80 at most.
  text: &text {type: string, minLength: 1}
  regex: &regex {type: string, format: regex}
  label: &label {type: [string, number, boolean]}
  fraction: &fraction {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  count: &count {type: integer, minimum: 0}
  positive: &positive {type: integer, minimum: 1}
  metric: &metric
    enum:
      - accuracy
      - balanced_accuracy
      - macro_f1
      - weighted_f1
      - macro_precision
      - weighted_precision
      - macro_recall
      - weighted_recall
      - specificity
      - mcc
      - kappa
      - quadratic_kappa
      - roc_auc
      - average_precision
      - log_loss
      - brier
      - calibration_error
  selector: &selector
    type: [string, object]
    additionalProperties: false
    minProperties: 1
    properties: {from: *text, to: *text, pattern: *regex}
    dependentRequired: {from: [to], to: [from]}

type: object
additionalProperties: false
required: [name, data, targets]
properties:
  name: *name
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  device: {enum: [auto, cpu, cuda]}
  threads: *positive
  memory_mb: *positive
  jobs_per_gpu: *positive

  data:
    type: object
    additionalProperties: false
    properties:
      path: *text
      url: {type: string, pattern: '^https?://', description: Give an http or https address.}
      sha256: {type: string, pattern: '^[0-9a-fA-F]{64}$', description: Give 64 hex digits.}
      simulate:
        type: object
        additionalProperties: false
        properties: {rows: *positive, groups: *positive, seed: *count}
      sheet: {type: [string, integer]}
      encoding: *text
      separator:
        type: string
        pattern: '^([^"\r\n]|tab|space)$'
        description: Give one character, tab or space.
      header_line: *count
      first_line: *positive
      last_line: *positive
      decimal: {enum: [".", ","]}
      day_first: {type: boolean}
      missing:
        type: [array, object]
        items: *label
        additionalProperties: {type: array, items: *label}
      types: {type: object, additionalProperties: {enum: [number, date, text]}}
      replace: {type: object, additionalProperties: {type: [string, number, "null"]}}
      stray_text: {enum: [refuse, missing, number]}
      drop_duplicates: {type: boolean}
      ignore: {type: array, items: *text}
      group:
        type: [string, object]
        minLength: 1
        additionalProperties: false
        required: [column]
        properties:
          column: *text
          pattern: *regex
          merge:
            type: array
            items: {type: [string, number, array], minItems: 1, items: *label}
          blank: {enum: [refuse, drop]}

  spectra:
    type: object
    additionalProperties: false
    minProperties: 1
    properties:
      root: *text
      column: *text
      matrix: *text
      unusable: {enum: [refuse, drop]}
      transform: {enum: [sqrt, log1p, none]}
      smoothing_da: {type: number, minimum: 0}
      baseline_da: {type: number, minimum: 0}
      normalise: {type: boolean}
      min_mz: {type: number, minimum: 0}
      max_mz: {type: number, exclusiveMinimum: 0}
      bin_width: {type: number, exclusiveMinimum: 0}

  targets:
    type: object
    minProperties: 1
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [column]
      properties:
        column: *text
        ordinal: {type: [boolean, array], items: *label}
        drop_classes: {type: array, items: *label}
        positive: *label

  protocols:
    type: object
    minProperties: 1
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [kind]
      properties:
        kind: {enum: [random, grouped, leave_one_out, given, external]}
        folds: {type: integer, minimum: 2}
        test_fraction: *fraction
        stratify: *text
        column: *text
        min_test_rows: *positive
        path: *text
        grouped: {type: boolean}
        matrix: *text

  preset: {enum: [quick, standard, thorough]}

  preload: {type: boolean}

  precision: {enum: [auto, float32, bfloat16]}

  models: &models {type: array, minItems: 1, uniqueItems: true, items: *text}

  final_models: *models

  custom_models:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [class]
      properties:
        class: *text
        params: {type: object}
        space: {type: object}

  tuning:
    type: object
    additionalProperties: false
    properties:
      trials: *count
      metric: *metric
      stopping_metric: *metric
      inner_folds: *positive
      validation_fraction: *fraction
      patience: *positive
      pruning: {type: [boolean, string], enum: [true, false, halving, median]}
      start_from_defaults: {type: boolean}
      fewer_inner_folds: {type: boolean}
      time_limit: {type: number, exclusiveMinimum: 0}

  decision:
    type: object
    additionalProperties: false
    properties:
      temperature: {type: boolean}
      prior_correction: {type: boolean}
      coverage: *fraction

  search:
    type: object
    additionalProperties:
      type: [object, "null"]
      properties:
        trials: *count

  preprocess:
    type: array
    items:
      type: object
      additionalProperties: false
      properties:
        columns:
          <<: *selector
          type: [string, object, array]
          items: *selector
        impute:
          type: [string, number, object]
          if: {type: string}
          then: {enum: [median, mean, most_frequent, nonzero_median]}
          additionalProperties: false
          required: [median_by]
          properties: {median_by: *text}
        flag_missing: {enum: [auto, true, false]}
        transform: {enum: [none, log1p]}
        clip: {type: boolean}
        scale: {enum: [standard, minmax, robust, quantile, none]}
        encode: {enum: [auto, one_hot, binary, ordinal]}
        max_categories: *positive
        bits: {type: integer, minimum: 1, maximum: 32}
        order: {type: array, minItems: 1, uniqueItems: true, items: *label}

  statistics:
    type: object
    additionalProperties: false
    properties:
      draws: *count
      confidence: *fraction
      reference: *text

  importance:
    type: [boolean, object]
    additionalProperties: false
    properties: {models: *models, repeats: *positive, regions: *positive}

  figures:
    type: object
    additionalProperties: false
    properties:
      width_mm: {type: number, minimum: 50, maximum: 1000}
      font: *text
      font_size: {type: number, minimum: 4, maximum: 24}
      dpi: {type: integer, minimum: 50, maximum: 1200}
      formats: {type: array, minItems: 1, uniqueItems: true, items: {enum: [pdf, svg, png]}}
      names: {type: object, additionalProperties: *name}
      model_names: {type: object, additionalProperties: *text}
      model_order: *models
