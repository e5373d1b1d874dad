# The Medical Event Data Standard. `MEDS patients`, and the like, hold the records that `mhmodels export meds` wrote.
# The other files here are made from any other rows. A code's `family` is its first part, before //.
format: meds
tables:
  patients:
    - {file: MEDS patients, optional: true}
    - file: MEDS subjects
      optional: true
      columns:
        patient_id: subject_id
        birth_date: born
        died_at: died
        sex: {from: gender, values: {F: female, M: male}, otherwise: ""}

  # To say what counts as a crisis, edit this filter. It may also be on `code`.
  crisis_events:
    - {file: MEDS crisis_events, optional: true}
    - file: MEDS events with codes
      optional: true
      where: {family: ED_REGISTRATION}
      columns: {patient_id: subject_id, occurred_at: time, kind: {value: triage}}

  admissions:
    - {file: MEDS admissions, optional: true}
    - file: MEDS stays
      optional: true
      columns: {patient_id: subject_id, admitted_at: time, discharged_at: discharged, planned: elective}

  diagnoses:
    - {file: MEDS diagnoses, optional: true}
    - file: MEDS events with codes
      optional: true
      where_not: {icd_code: ""}
      columns: {patient_id: subject_id, diagnosed_at: time, code: icd_code, system: icd_system}

  events:
    - {file: MEDS events, optional: true}
    - file: MEDS events with codes
      optional: true
      where: {icd_code: ""}
      where_not: {time: ""}
      columns: {patient_id: subject_id, occurred_at: time, value: numeric_value}

  contacts: {file: MEDS contacts, optional: true}
  referrals: {file: MEDS referrals, optional: true}
  risk_assessments: {file: MEDS risk_assessments, optional: true}
  wellbeing_assessments: {file: MEDS wellbeing_assessments, optional: true}
  legal_statuses: {file: MEDS legal_statuses, optional: true}
  crisis_plans: {file: MEDS crisis_plans, optional: true}
  notes: {file: MEDS notes, optional: true}
  event_codes: {file: names of codes, optional: true}
