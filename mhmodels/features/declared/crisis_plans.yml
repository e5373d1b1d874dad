category: crisis plans
table: crisis_plans
facts: stg_crisis_plans
signals:
  - name: crisis_plan
    plural: crisis_plans
    one: crisis plan update
    features: [4w, 24w, ever, weeks_since]
formulas:
  - name: crisis_plan_in_date
    sql: coalesce(weeks_since_crisis_plan < 52, false)::integer
    description: The crisis plan was updated in the last 52 weeks
    if_yes: Has a crisis plan from the last 52 weeks
    if_no: No crisis plan from the last 52 weeks
