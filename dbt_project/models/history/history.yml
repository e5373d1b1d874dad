models:
  - name: bed_weeks
    description: >
      One row for each patient, type of ward (and `any`), week in a bed and week in which that became known.
      In any week, the `days` of the rows then known add up so that overlapping stays count once.
    columns:
      - name: days
        data_tests:
          - between: {arguments: {low: 0, high: 7}}
  - name: crisis_weeks
    description: >
      Each week that holds a crisis day, by the week in which that became known: one row for its events and one for
      its days in a bed. In any week, the `days` of the rows then known add up to the number of distinct days.
    columns:
      - name: days
        data_tests:
          - between: {arguments: {low: 0, high: 7}}
  - name: episode_onsets
    description: >
      One row when a week becomes an episode's onset (`change` 1), and one if later news undoes that (`change` -1).
      Episodes are counted after one stable week, and again after two.
  - name: last_episodes
    description: The latest episode as it looked in each week that brought news of a crisis.
    columns:
      - name: days
        data_tests:
          - not_null:
              config: {where: first_week is not null}
  - name: worst_wellbeing
    description: The highest HoNOS scores so far, in each week in which an assessment became known.
  - name: first_records
    description: The rows that were, in some week, the earliest known in a patient's record.
  - name: crisis_spans
    description: One row for each patient who has had a crisis, with the weeks that knew of one and those spent in one.
  - name: absences
    description: The weeks in which a patient was known to have left, and had no later record.
  - name: activity
    description: The weeks that knew of an open referral, or of a registration or any record in the last 52 weeks.
  - name: cohort
    description: One row for each patient, with the weeks in which they are scored and the reasons for the others.
    columns:
      - name: patient_id
        data_tests: [unique]
      - name: scored
        description: >
          The weeks in which the patient is alive, has not left, has had no crisis in the last 7 days, and has had a
          crisis or is active, all as known at the time.
        data_tests: [not_null]
      - name: scored_for_relapse
        description: Those of them in which the patient has had a crisis, and was first seen at least 91 days before.
      - name: onset_weeks
        description: The week of each episode's first crisis day, judged with hindsight. Only labels use it.
