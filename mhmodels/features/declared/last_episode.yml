category: last episode
facts: last_episodes
code_lists: [crisis_kinds, wards]
signals:
  - for_each:
      days: days in crisis
      weeks: weeks in crisis
      events: crisis events
      bed_days: days in a bed
      admissions: admissions
      home_treatment_events: home treatment visits
      police_events: street triage or place of safety events
      liaison_events: liaison psychiatry assessments
      out_of_area_events: out-of-area placements
    name: last_episode_$key
    value: $key
    whole: true
    description: Number of $label in the latest episode
    says: "In the last episode, $label: {value}"
    unknown: No crisis on record
    features: [latest]
  - name: last_episode_longest_stay
    value: longest_stay
    whole: true
    description: Days of the longest stay in the latest episode
    says: Longest stay in the last episode was {value} day{s}
    if_no: No hospital stay in the last episode
    unknown: No crisis on record
    features: [latest]
  - name: last_episode_severity
    value: severity
    whole: true
    description: Highest severity of a crisis event in the latest episode
    says: Last episode reached severity {value} of 3
    unknown: No severity recorded for the last episode
    features: [latest]
  - name: last_episode_observation_level
    value: observation_level
    whole: true
    description: Highest observation level in the latest episode
    says: Last episode needed observation level {value}
    unknown: No observation level recorded in the last episode
    features: [latest]
  - name: last_episode_stable_weeks_before
    value: stable_weeks_before
    whole: true
    description: Stable weeks between the latest episode and the one before
    says: "{value} stable week{s} between the last two episodes"
    unknown: Fewer than two crisis episodes on record
    features: [latest]
formulas:
  - name: last_episode_events_per_day
    sql: last_episode_events::real / last_episode_days::real
    description: Crisis events for each day in crisis in the latest episode
    says: "{value:.1f} crisis events a day in the last episode"
    unknown: No crisis on record
