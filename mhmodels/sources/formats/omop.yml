# The OMOP Common Data Model, 5.3 and 5.4. Visit concepts: 9201 inpatient, 9202 outpatient, 9203 emergency room,
# 262 emergency room and inpatient. Add any others that your database uses.
tables:
  patients:
    file: person
    lookups:
      - {file: death, optional: true, match: person_id, take: death_date, first_by: death_date}
      - file: observation_period
        optional: true
        match: person_id
        take: observation_period_start_date
        first_by: observation_period_start_date
    columns:
      patient_id: person_id
      birth_date:
        sql: year_of_birth || '-' || COALESCE(month_of_birth, '7') || '-' || COALESCE(day_of_birth, '1')
      registered_at: observation_period_start_date
      died_at: death_date
      sex: {from: gender_concept_id, values: {8507: male, 8532: female, 8521: other, 8551: "", 0: ""}}
      ethnicity:
        from: race_concept_id
        values: {8527: white, 8516: black, 8515: asian, 8557: other, 8657: other, 8522: other, 8552: "", 0: ""}

  crisis_events:
    file: visit_occurrence
    where: {visit_concept_id: [9203, 262]}
    columns:
      id: visit_occurrence_id
      patient_id: person_id
      occurred_at: visit_start_date
      kind: {value: triage}

  admissions:
    file: visit_occurrence
    where: {visit_concept_id: [9201, 262]}
    columns:
      id: visit_occurrence_id
      patient_id: person_id
      admitted_at: visit_start_date
      discharged_at: visit_end_date

  contacts:
    file: visit_occurrence
    where: {visit_concept_id: 9202}
    columns:
      id: visit_occurrence_id
      patient_id: person_id
      occurred_at: visit_start_date
      attendance: {value: attended}

  # Standard concepts are SNOMED CT, so the ICD code is that of the source concept.
  diagnoses:
    - file: condition_occurrence
      optional: true
      lookups: &icd
        file: concept
        optional: true
        where: {vocabulary_id: [ICD10, ICD10CM, ICD10GM, ICD10CN, ICD9CM]}
        match: condition_source_concept_id=concept_id
        take: [concept_code, vocabulary_id]
      where_not: {concept_code: ""}
      columns:
        id: condition_occurrence_id
        patient_id: person_id
        diagnosed_at: condition_start_date
        ended_at: condition_end_date
        code: concept_code
        system: {from: vocabulary_id, values: {ICD9CM: icd9}, otherwise: icd10}
    - file: condition_occurrence
      optional: true
      lookups: *icd
      where: {concept_code: ""}
      remark: Conditions whose source concept is no ICD code in CONCEPT, which count in no diagnosis group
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
