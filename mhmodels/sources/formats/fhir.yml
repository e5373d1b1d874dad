# FHIR R4. Each `file` here is a table of one type of resource, with its references resolved to ids.
# An Encounter also has type, serviceType and serviceProvider, with which to pick out a crisis team's work.
format: fhir
tables:
  patients:
    file: Patient
    optional: true
    columns:
      patient_id: id
      birth_date: birthDate
      died_at: deceasedDateTime
      display_id: recordNumber
      merged_into: replacedBy
      sex: {from: gender, values: {unknown: ""}}
      ethnicity:  # UK Core's ethnic category, or US Core's race
        from: ethnicity
        values:
          {A: white, B: white, C: white, D: mixed, E: mixed, F: mixed, G: mixed, H: asian, J: asian, K: asian,
           L: asian, M: black, N: black, P: black, Z: "", 9: "",
           1: white, 2: mixed, 3: asian, 4: black, 5: black,  # Scotland's
           2106-3: white, 2054-5: black, 2028-9: asian}
        otherwise: other
      marital_status:
        from: maritalStatus
        values:
          {S: single, U: single, M: married, P: married, C: cohabiting, T: cohabiting, D: divorced, A: divorced,
           L: separated, I: separated, W: widowed,
           11: single, 12: cohabiting, 21: married, 22: married, 31: divorced, 32: divorced, 41: widowed, 42: widowed,
           51: separated,  # those of Wales
           Scotland A: single, Scotland B: married, Scotland C: married, Scotland D: separated, Scotland E: separated,
           Scotland F: divorced, Scotland G: divorced, Scotland H: widowed, Scotland J: widowed}
        otherwise: ""

  crisis_events:
    file: Encounter
    optional: true
    where: {class: EMER}
    where_not: {status: [planned, cancelled]}
    columns:
      patient_id: patient
      occurred_at: start
      recorded_at: lastUpdated
      kind: {value: triage}

  admissions:
    file: Encounter
    optional: true
    where: {class: [IMP, ACUTE, NONAC, SS]}
    where_not: {status: [planned, cancelled]}
    columns:
      patient_id: patient
      admitted_at: start
      discharged_at: end
      recorded_at: lastUpdated

  contacts:
    - file: Encounter
      optional: true
      where: {class: [AMB, HH, FLD, VR, OBSENC, PRENC]}
      columns:
        patient_id: patient
        occurred_at: start
        recorded_at: lastUpdated
        kind: {from: class, values: {VR: other}, otherwise: face_to_face}
        attendance: {from: status, values: {planned: ""}, otherwise: attended}
        planned: ignore
    - file: Appointment
      optional: true
      where: {status: [booked, arrived, checked-in, fulfilled, noshow, cancelled]}
      where_not: {start: ""}
      columns:
        patient_id: patient
        occurred_at: start
        recorded_at: lastUpdated
        kind: group
        attendance: {from: status, values: {booked: "", noshow: dna}, otherwise: attended}

  referrals:
    file: EpisodeOfCare
    optional: true
    where: {status: [waitlist, active, onhold, finished]}
    columns:
      patient_id: patient
      referred_at: start
      discharged_at: end
      recorded_at: lastUpdated
      care_coordinator: careManager

  diagnoses:
    file: Condition
    optional: true
    where_not: {verificationStatus: refuted}
    columns:
      patient_id: patient
      diagnosed_at: start
      ended_at: end
      recorded_at: lastUpdated

  notes:
    file: DocumentReference
    optional: true
    columns:
      patient_id: patient
      written_at: date
      recorded_at: lastUpdated
      kind: type

  events:
    - file: drugs and observations
      optional: true
      where_not: {code: ""}
      columns:
        patient_id: patient
        occurred_at: start
        ended_at: end
        recorded_at: lastUpdated
    - {file: events, optional: true}  # the trust's own

  event_codes:
    file: names of codes
    optional: true

  teams:
    file: CareTeam and Organization
    optional: true
    columns:
      team: id
