category: demographics
formulas:
  - name: age_years
    sql: date_part('year', age(week::timestamp, birth_date::timestamp))::integer
    description: Age in whole years
    says: Aged {value}
    unknown: Date of birth not recorded
  - for_each: {female: female, male: male, other: other}
    name: sex_$key
    sql: (sex is not distinct from '$key')::integer
    description: Sex is recorded as $label
    if_yes: Sex recorded as $label
    if_no: Sex not recorded as $label
  - for_each: {white: white, black: black, asian: Asian, mixed: mixed, other: other}
    name: ethnicity_$key
    sql: (ethnicity is not distinct from '$key')::integer
    description: Ethnic group is recorded as $label
    if_yes: Ethnic group recorded as $label
    if_no: Ethnic group not recorded as $label
    is_ethnicity: true
  - name: ethnicity_unknown
    sql: (ethnicity is null)::integer
    description: No ethnic group is recorded
    if_yes: Ethnic group not recorded
    if_no: Ethnic group recorded
    is_ethnicity: true
  - for_each:
      {single: single, married: married, cohabiting: cohabiting, divorced: divorced, separated: separated, widowed: widowed}
    name: marital_$key
    sql: (marital_status is not distinct from '$key')::integer
    description: Marital status is recorded as $label
    if_yes: Recorded as $label
    if_no: Not recorded as $label
  - name: marital_unknown
    sql: (marital_status is null)::integer
    description: No marital status is recorded
    if_yes: Marital status not recorded
    if_no: Marital status recorded
