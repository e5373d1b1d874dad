# The OMOP Common Data Model, 5.3 and 5.4. Each `file` that starts with OMOP is put together from the CDM's tables.
format: omop
empty: [NA, \N]
# For a general hospital: keep the visits with a psychiatric place or diagnosis, and those at these care sites.
mental_health_only: false
mental_health_care_sites: []
tables:
  patients:
    file: OMOP people
    optional: true
    columns:
      patient_id: person_id
      birth_date:
        sql: >-
          year_of_birth || COALESCE('-' || NULLIF(month_of_birth, '0') || '-' || COALESCE(NULLIF(day_of_birth, '0'), '1'), '')
      registered_at: observation_period_start_date
      left_at: left_date
      died_at: death_date
      sex: {from: gender_concept_id, values: {8507: male, 8532: female, 8521: other, 8570: other, 8551: "", 0: ""}}
      ethnicity: ethnic_group

  # `setting` comes from visit_concept_id. To take a concept that it leaves out, add a part that filters on that.
  crisis_events:
    file: OMOP visits
    optional: true
    where: {setting: [emergency, emergency_and_inpatient]}
    columns:
      id: visit_occurrence_id
      patient_id: person_id
      occurred_at: visit_start_date
      kind: {value: triage}

  admissions:
    file: OMOP visits
    optional: true
    where: {setting: [inpatient, emergency_and_inpatient]}
    columns:
      id: visit_occurrence_id
      patient_id: person_id
      admitted_at: visit_start_date
      discharged_at: visit_end_date

  contacts:
    file: OMOP visits
    optional: true
    where: {setting: outpatient}
    columns:
      id: visit_occurrence_id
      patient_id: person_id
      occurred_at: visit_start_date
      attendance: {value: attended}

  diagnoses:
    file: OMOP conditions
    optional: true
    columns:
      id: condition_occurrence_id
      patient_id: person_id
      diagnosed_at: condition_start_date
      ended_at: condition_end_date

  notes:
    file: note
    optional: true
    columns:
      id: note_id
      patient_id: person_id
      written_at: note_date
      text: note_text

  events:
    - file: OMOP drug_exposure
      optional: true
      where_not: {code: ""}
      columns: &event
        patient_id: person_id
        occurred_at: start
        ended_at: end
    - {file: OMOP measurement, optional: true, where_not: {code: ""}, columns: *event}
    - {file: OMOP observation, optional: true, where_not: {code: ""}, columns: *event}
    - {file: events, optional: true}  # the trust's own

  event_codes:
    file: names of codes
    optional: true
