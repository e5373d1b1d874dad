category: wellbeing
table: wellbeing_assessments
facts: worst_wellbeing
signals:
  - for_each:
      emotional: emotional wellbeing
      personal: personal wellbeing
      social: social wellbeing
      severe_disturbance: severe disturbance
    name: wellbeing_worst_$key
    value: $key
    code_lists: [honos_factors/$key]
    description: The highest HoNOS score for $label on record
    says: Highest HoNOS score for $label was {value}
    unknown: No HoNOS score for $label on record
    features: [latest]
