# The Mental Health Services Data Set, v5 and v6. Each `file` here is put together from the submissions' tables, with
# the latest version of each row and its patient. To change what counts as a crisis, edit the team types.
format: mhsds
empty: NA
tables:
  patients:
    file: MHS001 people
    columns:
      patient_id: Patient
      birth_date: PersonBirthDate
      died_at: PersDeathDate
      merged_into: MergedInto
      sex:
        from: [Gender, GenderIDCode]
        values: {1: male, 2: female, 3: other, 4: other, 9: other, 0: "", X: "", Z: ""}
      ethnicity:
        sql: LEFT(EthnicCategory, 1)
        values:
          {A: white, B: white, C: white, D: mixed, E: mixed, F: mixed, G: mixed, H: asian, J: asian, K: asian,
           L: asian, M: black, N: black, P: black, R: other, S: other, Z: "", 9: ""}
      marital_status:
        from: MaritalStatus
        values: {S: single, M: married, D: divorced, W: widowed, P: separated, N: "", 8: "", 9: ""}

  crisis_events:
    - file: MHS201 contacts
      where:
        TeamType: &crisis_teams [A02, A03, A04, A11, A19, A20, A21, A22, A23, A24, A25, C05]
        AttendStatus: [5, 6, ""]
        CareContCancelDate: ""
      columns:
        id: {from: Contact, prefix: contact-}
        patient_id: Patient
        occurred_at: {from: CareContDate, time: CareContTime}
        kind: &kind
          from: TeamType
          values:
            {A02: home_treatment, A03: home_treatment, A04: home_treatment, A11: liaison, C05: liaison, A18: triage,
             A19: triage, A20: place_of_safety, A22: decision_unit, A23: decision_unit}
          otherwise: other
    - file: MHS101 referrals
      where: {TeamType: *crisis_teams}
      columns: &crisis_referral
        id: {join: [Referral, Team], prefix: referral-}
        patient_id: Patient
        occurred_at: {from: ReferralRequestReceivedDate, time: ReferralRequestReceivedTime}
        kind: *kind
    # A single point of access also takes routine referrals.
    - file: MHS101 referrals
      where: {TeamType: A18, ClinRespPriorityType: [1, 2, 4]}
      columns: *crisis_referral

  admissions:
    file: MHS501 spells
    optional: true
    columns:
      id: Spell
      patient_id: Patient
      admitted_at: StartDateHospProvSpell
      discharged_at: DischDateHospProvSpell
      planned: Planned  # an elective MethAdmMHHospProvSpell, or a transfer that continues no unplanned stay
      ward:
        from: MHAdmittedPatientClass
        values:
          {10: acute, 11: acute, 200: acute, 201: acute, 12: picu, 202: picu, 19: secure, 20: secure, 21: secure,
           206: secure, 207: secure, 208: secure}
        otherwise: other

  contacts:
    file: MHS201 contacts
    optional: true
    columns:
      id: Contact
      patient_id: Patient
      occurred_at: {from: CareContDate, time: CareContTime}
      kind:
        from: ConsMechanismMH
        values: {01: face_to_face, 02: telephone, 04: telephone, 03: video, 11: video}
        otherwise: other
      attendance:
        sql: CASE WHEN AttendStatus IS NULL AND CareContCancelDate IS NOT NULL THEN '4' ELSE AttendStatus END
        values: {5: attended, 6: attended, 3: dna, 7: dna, 2: cancelled, 4: cancelled}
      planned: PlannedCareContIndicator

  referrals:
    file: MHS101 referrals
    columns:
      id: {join: [Referral, Team]}
      patient_id: Patient
      referred_at: {from: ReferralRequestReceivedDate, time: ReferralRequestReceivedTime}
      discharged_at: EndDate
      team: Team
      care_coordinator: CareProfLocalId
      priority: {from: ClinRespPriorityType, values: {1: emergency, 4: emergency, 2: urgent, 3: routine}}
      source:
        from: SourceOfReferralMH
        values:
          {A1: gp, A2: primary_care, A3: primary_care, A4: primary_care, B1: self, B2: carer, H1: acute, H2: acute,
           P1: internal}
        otherwise: other
      service:
        from: TeamType
        values:
          {A02: crisis, A03: crisis, A04: crisis, A11: crisis, A19: crisis, A20: crisis, A21: crisis, A22: crisis,
           A23: crisis, A24: crisis, A25: crisis, C05: crisis, A05: community, A06: community, A10: community,
           A07: older_adult, A17: older_adult, A08: outreach, A12: psychology, A13: psychology,
           A14: early_intervention, B01: forensic, B02: forensic, D01: substance_misuse}
        otherwise: other

  diagnoses:
    file: MHS60x diagnoses
    optional: true
    where: {DiagSchemeInUse: [02, 06]}
    columns:
      id: {join: [Referral, Diagnosis, DiagnosisDate]}
      patient_id: Patient
      diagnosed_at: DiagnosisDate
      code: Diagnosis
      system: {from: DiagSchemeInUse, values: {02: "", 06: snomed}}  # 02 is ICD-10

  legal_statuses:
    - file: MHS401 periods
      optional: true
      columns:
        id: Period
        patient_id: Patient
        started_at: StartDateMHActLegalStatusClass
        ended_at: EndDateMHActLegalStatusClass
        status: {from: LegalStatusCode, values: {01: informal, 98: "", 99: ""}, otherwise: detained}
    # Conditional discharges, community treatment orders, recalls, and detentions after a revocation.
    - file: MHS40x orders
      optional: true
      columns:
        id: {join: [Period, Status, StartDate]}
        patient_id: Patient
        started_at: StartDate
        ended_at: EndDate
        status: Status

  crisis_plans:
    file: MHS008 plans
    optional: true
    where: {CarePlanTypeMH: [11, 12]}
    columns:
      id: {join: [Patient, CarePlanID, PlanDate]}
      patient_id: Patient
      updated_at: PlanDate

  wellbeing_assessments:
    file: HoNOS assessments
    optional: true
    columns:
      id: {join: [Patient, AssessmentDate]}
      patient_id: Patient
      assessed_at: AssessmentDate

  events:
    - file: housing, work and scores
      optional: true
      columns:
        id: {join: [Patient, Date, Code], prefix: MHSDS-}
        patient_id: Patient
        occurred_at: Date
    - {file: events, optional: true}  # the trust's own
