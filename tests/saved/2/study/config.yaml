model:
  name: mnam
  pairs: true
  grid: 1
  options: {}
family:
  name: auto
  exact: true
  balance: true
k: 3
spare_modes: 1
algorithm: st
gate_weight: 1.0
gate:
  name: additive
  hidden: 16
shape:
  name: fast
  hidden:
  - 24
  knots: auto
  smoothness: auto
  exact: false
regularizer:
  weight_decay: 0.0
  output_penalty: 0.0
  dropout: 0.0
  feature_dropout: 0.0
  concurvity: 0.0
  concurvity_budget: 0.02
  mean_error: 2.0
  sparsity: 0.0
trainer:
  name: auto
  batch_size: auto
  epochs: null
  schedule: one_cycle
  decay: 0.995
  patience: null
  variance_floor: auto
predictor: glassbox
members: 2
learning_rate: auto
steps: 30
periodic: []
keep_together: true
seed: 0
data:
  name: file
  path: claims.csv
  target: claims
  header: true
  header_line: null
  sheet: null
  separator: null
  quote: null
  encoding: null
  decimal: null
  date_order: null
  features: []
  drop: []
  categorical: []
  numeric: []
  missing: []
  weight: null
  group: null
  time: null
  exposure: years
  id: null
  rows: null
folds: 2
quantiles: []
above: []
by: null
explain: false
report: false
report_rows: 0
logger:
  name: csv
  project: mnam
  entity: null
  group: null
  tags: []
  upload_rows: false
run: null
out: study
overwrite: false
