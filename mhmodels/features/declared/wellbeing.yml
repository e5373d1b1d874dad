category: wellbeing
table: wellbeing_assessments
facts: stg_wellbeing_assessments
signals:
  - name: wellbeing_assessment
    plural: wellbeing_assessments
    one: HoNOS assessment
    features: [4w, 24w, ever, weeks_since]
  - for_each:
      emotional: emotional wellbeing
      personal: personal wellbeing
      social: social wellbeing
      severe_disturbance: severe disturbance
    name: wellbeing_$key
    value: $key
    stale_after: 52
    code_lists: [honos_factors/$key]
    description: The HoNOS score for $label at the latest assessment, if that was in the last 52 weeks
    says: Latest HoNOS score for $label was {value}
    unknown: No current HoNOS score for $label
    features: [latest]
