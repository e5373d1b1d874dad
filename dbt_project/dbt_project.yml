name: mhmodels
profile: mhmodels
config-version: 2
require-dbt-version: ">=1.12.0"

flags:
  send_anonymous_usage_stats: false
  use_colors: false

models:
  mhmodels:
    staging:
      +materialized: view
    history:
      +materialized: incremental
      +incremental_strategy: replace_changed
      +post-hook: "{{ analyze_keys() }}"
      +indexes: [{columns: [patient_key]}]
      generated:
        +indexes: [{columns: [patient_key], unique: true}]
    marts:
      +materialized: view
