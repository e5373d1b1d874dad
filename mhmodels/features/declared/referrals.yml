category: referrals
table: referrals
facts: stg_referrals
has_ends: true
signals:
  - name: referral
    plural: referrals
    one: referral
    features: [1w, 4w, 8w, 12w, 16w, 20w, 24w, ever, weeks_since, open]
  - for_each:
      gp: from a GP
      primary_care: from primary care
      acute: from an acute hospital
      ambulance: from the ambulance service
      carer: from a carer
      community: from a community service
      internal: from within the trust
      local_authority: from the local authority
      mental_health: from another mental-health service
      self: from the patient
      other: from another source
    name: referral_from_$key
    plural: referrals_from_$key
    rows: source = '$key'
    one: referral $label
    many: referrals $label
    features: [12w, ever, weeks_since]
  - for_each:
      community: a community team
      early_intervention: early intervention
      outreach: assertive outreach
      psychology: psychology
      substance_misuse: substance misuse services
      older_adult: older adult services
      forensic: forensic services
      crisis: a crisis team
      other: another service
    name: referral_to_$key
    plural: referrals_to_$key
    rows: service = '$key'
    one: referral to $label
    many: referrals to $label
    features: [ever, weeks_since, open]
  - for_each: {routine: routine, urgent: urgent, emergency: emergency}
    name: referral_$key
    plural: referrals_$key
    rows: priority = '$key'
    one: $label referral
    features: [4w, 24w, weeks_since]
  - name: referral_closed
    plural: referrals_closed
    at: end
    one: closed referral
    features: [1w, 4w, 12w, 24w, ever, weeks_since]
  - for_each:
      complete: as complete
      dna: for not attending
      declined: as declined by the patient
      internal: on transfer to another team
      no_need: as not needed
      not_suitable: as not suitable
      security: for security reasons
      other: for another reason
    name: referral_closed_$key
    plural: referrals_closed_$key
    at: end
    rows: discharge_reason = '$key'
    one: referral closed $label
    many: referrals closed $label
    features: [ever, weeks_since]
formulas:
  - name: last_referral_just_closed
    sql: (referrals_open = 0 and referrals_closed_4w > 0)::integer
    description: A referral closed in the last 4 weeks, and none is open
    if_yes: Discharged from their last team in the last 4 weeks
    if_no: Not discharged from their last team in the last 4 weeks
