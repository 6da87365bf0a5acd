# Generated from the settings' classes by `make schema`.
type: object
properties:
  name: {description: 'It goes into file names, so use letters, digits and _ . + - only, 80 at most.',
    type: string, pattern: '^\w[\w.+-]{0,79}$'}
  data:
    type: object
    properties:
      group:
        type: [string, array, object]
        minLength: 1
        uniqueItems: true
        items: {type: string, minLength: 1}
        minItems: 1
        properties:
          column:
            type: [string, array]
            minLength: 1
            uniqueItems: true
            items: {type: string, minLength: 1}
            minItems: 1
          pattern: {format: regex, type: string}
          merge:
            type: array
            items:
              type: [string, number, boolean, array]
              items:
                type: [string, number, boolean]
              minItems: 1
            default: []
          blank:
            enum: [alone, drop, refuse]
            default: refuse
            type: string
        required: [column]
        additionalProperties: false
      ignore:
        type: array
        items: {type: string, minLength: 1}
        default: []
      drop_duplicates: {type: boolean, default: false}
      keep:
        type: object
        additionalProperties:
          type: [string, number, boolean, array, object]
          items:
            type: [string, number, boolean]
          minItems: 1
          properties:
            max:
              type: [string, number]
            min:
              type: [string, number]
          required: []
          additionalProperties: false
          minProperties: 1
        default: {}
      id: {type: string, minLength: 1}
      file_is_feature: {type: boolean, default: false}
      sheet:
        type: [string, integer]
      encoding: {type: string, minLength: 1}
      separator: {description: 'Give one character, tab or space.', type: string, pattern: "^([^\"\r\n\
          ]|tab|space)$"}
      transposed: {type: boolean, default: false}
      header_line:
        type: [integer, array]
        minimum: 0
        uniqueItems: true
        items: {type: integer, minimum: 1}
        minItems: 1
      first_line: {type: integer, minimum: 1}
      last_line: {type: integer, minimum: 1}
      decimal:
        type: [string, object]
        additionalProperties:
          enum: [',', .]
          type: string
        if: {type: string}
        then:
          enum: [',', .]
      day_first:
        type: [boolean, object]
        additionalProperties: {type: boolean}
      missing:
        type: [array, object]
        items:
          type: [string, number, boolean]
        additionalProperties:
          type: array
          items:
            type: [string, number, boolean]
      types:
        type: object
        additionalProperties:
          enum: [date, number, text]
          type: string
        default: {}
      replace:
        type: object
        additionalProperties:
          type: [string, number, boolean, object, 'null']
          additionalProperties:
            type: [string, number, boolean, 'null']
        default: {}
      stray_text:
        type: [string, object]
        additionalProperties:
          enum: [missing, number, refuse]
          type: string
        if: {type: string}
        then:
          enum: [missing, number, refuse]
        default: refuse
      path:
        type: [string, array]
        minLength: 1
        uniqueItems: true
        items: {type: string, minLength: 1}
        minItems: 1
      url: {description: Give an http or https address., type: string, pattern: '^https?://'}
      sha256: {description: Give 64 hex digits., type: string, pattern: '^[0-9a-fA-F]{64}$'}
      simulate:
        type: object
        properties:
          groups: {type: integer, minimum: 1}
          measured: {type: boolean}
          rows: {type: integer, minimum: 1}
          seed: {type: integer, minimum: 0}
        required: []
        additionalProperties: false
    required: []
    additionalProperties: false
  targets:
    type: object
    propertyNames: {description: 'It goes into file names, so use letters, digits and _ . + - only, 80
        at most.', pattern: '^\w[\w.+-]{0,79}$'}
    additionalProperties:
      type: object
      properties:
        column: {type: string, minLength: 1}
        kind:
          enum: [classification, regression]
          default: classification
          type: string
        transform:
          enum: [log, none]
          default: none
          type: string
        bounds:
          type: array
          items:
            type: [number, 'null']
          maxItems: 2
          minItems: 2
        cut:
          uniqueItems: true
          type: array
          items: {type: number}
          minItems: 1
        metric: {type: string}
        ordinal:
          type: [boolean, array]
          items:
            type: [string, number, boolean]
          default: false
        merge:
          type: object
          propertyNames: {minLength: 1}
          additionalProperties:
            type: array
            items:
              type: [string, number, boolean]
            minItems: 1
          default: {}
        drop_classes:
          type: array
          items:
            type: [string, number, boolean]
          default: []
        mixed:
          enum: [drop, keep, refuse, resistant]
          default: refuse
          type: string
        positive:
          type: [string, number, boolean]
        unit: {type: string, minLength: 1}
      required: [column]
      additionalProperties: false
    minProperties: 1
  seed: {type: integer, minimum: 0, maximum: 4294967295, default: 42}
  device:
    enum: [auto, cpu, cuda]
    default: auto
    type: string
  precision:
    enum: [auto, bfloat16, float32]
    default: auto
    type: string
  threads: {type: integer, minimum: 1, default: 1}
  preload: {type: boolean, default: true}
  memory_mb: {type: integer, minimum: 1, default: 16000}
  jobs_per_gpu: {type: integer, minimum: 1, default: 1}
  final_models:
    type: array
    items: {type: string, minLength: 1}
    default: []
  chosen_model: {type: string, minLength: 1}
  protocols:
    type: object
    propertyNames: {description: 'It goes into file names, so use letters, digits and _ . + - only, 80
        at most.', pattern: '^\w[\w.+-]{0,79}$'}
    additionalProperties:
      type: object
      properties:
        kind:
          enum: [external, given, grouped, leave_one_out, random, temporal]
          type: string
        folds: {type: integer, minimum: 2, default: 5}
        test_fraction: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
        repeats: {type: integer, minimum: 1, default: 1}
        stratify: {type: string, minLength: 1}
        column: {type: string, minLength: 1}
        test_from:
          type: [string, number]
        min_test_rows: {type: integer, minimum: 1, default: 1}
        path: {type: string, minLength: 1}
        grouped: {type: boolean, default: false}
        shared:
          enum: [accept, distinct, leave_out]
          default: leave_out
          type: string
        root: {type: string, minLength: 1}
        matrix: {type: string, minLength: 1}
        leave_out:
          type: array
          items:
            type: [string, integer]
          default: []
      required: [kind]
      additionalProperties: false
    minProperties: 1
  spectra:
    type: object
    properties:
      stage:
        enum: [auto, preprocessed, raw]
        default: auto
        type: string
      crop:
        type: array
        items: {type: number}
        maxItems: 2
        minItems: 2
      transform:
        enum: [log1p, none, sqrt]
        default: sqrt
        type: string
      smoothing_da: {type: number, minimum: 0, default: 15}
      baseline_da: {type: number, minimum: 0, default: 160}
      normalise: {type: boolean, default: true}
      min_mz: {type: number, minimum: 0, default: 2000}
      max_mz: {type: number, exclusiveMinimum: 0, default: 20000}
      bin_width: {type: number, exclusiveMinimum: 0, default: 3}
      scaling:
        enum: [plain, weighted]
        default: weighted
        type: string
      align: {type: boolean, default: false}
      root: {type: string, minLength: 1, default: .}
      column: {type: string, minLength: 1}
      matrix: {type: string, minLength: 1}
      unusable:
        enum: [drop, refuse]
        default: refuse
        type: string
      min_snr: {type: number, exclusiveMinimum: 0}
      leave_out:
        type: array
        items:
          type: [string, integer]
        default: []
      replicates: {type: string, minLength: 1}
    required: []
    additionalProperties: false
  accept:
    type: object
    properties:
      leak:
        type: array
        items: {type: string, minLength: 1}
      unreadable:
        type: array
        items: {type: string, minLength: 1}
    required: []
    additionalProperties: false
  preset:
    enum: [quick, standard, thorough]
    type: string
  models:
    uniqueItems: true
    type: array
    items: {type: string, minLength: 1}
    minItems: 1
  add_models:
    uniqueItems: true
    type: array
    items: {type: string, minLength: 1}
    minItems: 1
  custom_models:
    type: object
    propertyNames: {description: 'It goes into file names, so use letters, digits and _ . + - only, 80
        at most.', pattern: '^\w[\w.+-]{0,79}$'}
    additionalProperties:
      type: object
      properties:
        class: {type: string, minLength: 1}
        params: {type: object}
        space: {type: object}
      required: [class]
      additionalProperties: false
  metrics:
    type: object
    propertyNames: {description: 'It goes into file names, so use letters, digits and _ . + - only, 80
        at most.', pattern: '^\w[\w.+-]{0,79}$'}
    additionalProperties:
      type: [string, object]
      minLength: 1
      properties:
        function: {type: string, minLength: 1}
        label: {type: string, minLength: 1}
        better:
          enum: [higher, lower]
          type: string
        probabilities: {type: boolean, default: false}
        targets:
          uniqueItems: true
          type: array
          items: {type: string, minLength: 1}
          minItems: 1
        bounds:
          type: array
          items:
            type: [number, 'null']
          maxItems: 2
          minItems: 2
      required: [function]
      additionalProperties: false
  tuning:
    type: object
    properties:
      inner_folds: {type: integer, minimum: 1, default: 1}
      validation_fraction: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.15}
      fewer_inner_folds: {type: boolean, default: false}
      trials: {type: integer, minimum: 0, default: 30}
      metric: {type: string, default: macro_f1}
      stopping_metric: {type: string}
      patience: {type: integer, minimum: 1, default: 25}
      pruning:
        type: [boolean, string]
        if: {type: string}
        then:
          enum: [halving, median]
        default: true
      start_from_defaults: {type: boolean, default: true}
      time_limit: {type: number, exclusiveMinimum: 0}
      budget_rows: {type: integer, minimum: 1}
      runners_up: {type: integer, minimum: 0, default: 0}
    required: []
    additionalProperties: false
  decision:
    type: object
    properties:
      temperature: {type: boolean, default: false}
      prior_correction: {type: boolean, default: false}
      coverage: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.9}
      sensitivity: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      very_major_error: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      youden: {type: boolean, default: false}
    required: []
    additionalProperties: false
  search:
    type: object
    additionalProperties:
      properties:
        trials: {type: integer, minimum: 0}
      type: [object, 'null']
      required: []
  preprocess:
    type: array
    items:
      type: object
      properties:
        columns:
          type: [string, object, array]
          properties:
            from: {type: string, minLength: 1}
            pattern: {format: regex, type: string}
            to: {type: string, minLength: 1}
          required: []
          additionalProperties: false
          minProperties: 1
          dependentRequired:
            from: [to]
            to: [from]
          items:
            type: [string, object]
            properties:
              from: {type: string, minLength: 1}
              pattern: {format: regex, type: string}
              to: {type: string, minLength: 1}
            required: []
            additionalProperties: false
            minProperties: 1
            dependentRequired:
              from: [to]
              to: [from]
        impute:
          type: [string, number, object]
          properties:
            median_by: {type: string}
          required: [median_by]
          additionalProperties: {type: string}
          if: {type: string}
          then:
            enum: [mean, median, most_frequent, nonzero_median]
          default: median
        flag_missing:
          type: [boolean, string]
          if: {type: string}
          then:
            enum: [auto]
          default: auto
        transform:
          enum: [log1p, none]
          default: none
          type: string
        clip:
          type: [boolean, string]
          if: {type: string}
          then:
            enum: [far]
          default: far
        scale:
          enum: [minmax, none, quantile, robust, standard]
          default: standard
          type: string
        encode:
          enum: [auto, binary, one_hot, ordinal]
          default: auto
          type: string
        max_categories: {type: integer, minimum: 1, default: 64}
        bits: {type: integer, minimum: 1, maximum: 32}
        order:
          uniqueItems: true
          type: array
          items:
            type: [string, number, boolean]
          minItems: 1
        select: {type: integer, minimum: 1}
      required: []
      additionalProperties: false
  statistics:
    type: object
    properties:
      draws: {type: integer, minimum: 0, default: 2000}
      confidence: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.95}
      reference: {type: string, minLength: 1}
      test:
        enum: [jackknife]
        type: string
        default: jackknife
      margin: {type: number, exclusiveMinimum: 0}
    required: []
    additionalProperties: false
  importance:
    type: [boolean, object]
    properties:
      models:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      protocols:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      repeats: {type: integer, minimum: 1, default: 5}
      regions: {type: integer, minimum: 1, default: 60}
      correlation: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
      screen: {type: boolean, default: false}
    required: []
    additionalProperties: false
    default: false
  explain:
    type: [boolean, object]
    properties:
      models:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      protocols:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      leading: {type: integer, minimum: 1, maximum: 100, default: 9}
      shapley_rows: {type: integer, minimum: 0, default: 150}
    required: []
    additionalProperties: false
    default: false
  ablations:
    type: object
    properties:
      sets:
        type: object
        propertyNames: {description: 'It goes into file names, so use letters, digits and _ . + - only,
            80 at most.', pattern: '^\w[\w.+-]{0,79}$'}
        additionalProperties:
          type: object
          properties:
            only:
              type: [string, object, array]
              properties:
                from: {type: string, minLength: 1}
                pattern: {format: regex, type: string}
                to: {type: string, minLength: 1}
              required: []
              additionalProperties: false
              minProperties: 1
              dependentRequired:
                from: [to]
                to: [from]
              items:
                type: [string, object]
                properties:
                  from: {type: string, minLength: 1}
                  pattern: {format: regex, type: string}
                  to: {type: string, minLength: 1}
                required: []
                additionalProperties: false
                minProperties: 1
                dependentRequired:
                  from: [to]
                  to: [from]
              minItems: 1
            without:
              type: [string, object, array]
              properties:
                from: {type: string, minLength: 1}
                pattern: {format: regex, type: string}
                to: {type: string, minLength: 1}
              required: []
              additionalProperties: false
              minProperties: 1
              dependentRequired:
                from: [to]
                to: [from]
              items:
                type: [string, object]
                properties:
                  from: {type: string, minLength: 1}
                  pattern: {format: regex, type: string}
                  to: {type: string, minLength: 1}
                required: []
                additionalProperties: false
                minProperties: 1
                dependentRequired:
                  from: [to]
                  to: [from]
              minItems: 1
          required: []
          additionalProperties: false
        minProperties: 1
      models:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      protocols:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
    required: [sets]
    additionalProperties: false
  learning_curve:
    type: [boolean, object]
    properties:
      models:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      protocols:
        uniqueItems: true
        type: array
        items: {type: string, minLength: 1}
        minItems: 1
      shares:
        uniqueItems: true
        type: array
        items: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
        minItems: 1
    required: []
    additionalProperties: false
    default: false
  subgroups:
    uniqueItems: true
    type: array
    items: {type: string, minLength: 1}
    minItems: 1
  labels:
    type: object
    additionalProperties: {type: string, minLength: 1}
  figures:
    type: object
    properties:
      width_mm: {type: number, minimum: 50, maximum: 1000, default: 180}
      font: {type: string, minLength: 1, default: Liberation Sans}
      font_size: {type: number, minimum: 4, maximum: 24, default: 7}
      titles: {type: boolean, default: false}
      dpi: {type: integer, minimum: 50, maximum: 1200, default: 300}
      formats:
        uniqueItems: true
        type: array
        items:
          enum: [eps, pdf, png, svg, tiff]
          type: string
        minItems: 1
      names:
        type: object
        additionalProperties: {description: 'It goes into file names, so use letters, digits and _ . +
            - only, 80 at most.', type: string, pattern: '^\w[\w.+-]{0,79}$'}
        default: {}
      model_names:
        type: object
        additionalProperties: {type: string, minLength: 1}
        default: {}
      model_order:
        type: array
        items: {type: string, minLength: 1}
        default: []
      models:
        type: array
        items: {type: string, minLength: 1}
        default: []
      colours:
        type: array
        items: {type: string, minLength: 1}
        default: []
      loss_scale:
        enum: [linear, log]
        default: linear
        type: string
      style_file: {type: string, minLength: 1}
    required: []
    additionalProperties: false
  manuscript:
    type: object
    properties:
      text: {type: string, minLength: 1}
      decimals: {type: integer, minimum: 0, maximum: 10}
      main:
        type: array
        items: {type: string, minLength: 1}
    required: []
    additionalProperties: false
required: [name, data, targets]
additionalProperties: false
