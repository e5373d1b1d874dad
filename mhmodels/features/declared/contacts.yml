category: contacts
table: contacts
facts: stg_contacts
signals:
  - name: contact
    plural: contacts
    rows: is_contact
    one: contact
    features: [1w, 2w, 4w, 8w, 12w, 16w, 20w, 24w, ever, weeks_since]
  - name: contact_with_patient
    plural: contacts_with_patient
    topic: contact
    rows: took_place and kind is distinct from 'carer'
    one: contact that the patient attended
    many: contacts that the patient attended
    features: [1w, 4w, 12w, weeks_since]
  - name: contact_dna
    plural: contacts_dna
    rows: attendance = 'dna'
    one: missed appointment
    followed_up_by: contact_with_patient
    features: [1w, 4w, 8w, 12w, 16w, 20w, 24w, ever, weeks_since, not_followed_up]
  - name: contact_unplanned
    plural: contacts_unplanned
    rows: is_contact and not planned
    one: unplanned contact
    features: [1w, 4w, 8w, 12w, 24w, ever, weeks_since]
  - name: appointment_cancelled
    plural: appointments_cancelled
    rows: not is_contact
    one: cancelled appointment
    features: [1w, 4w, 24w, ever, weeks_since]
  - for_each:
      face_to_face: face-to-face contact
      telephone: telephone contact
      video: video contact
      group: group contact
      carer: contact with a carer
      review: review
    name: contact_$key
    plural: contacts_$key
    rows: is_contact and kind = '$key'
    one: $label
    many: {carer: contacts with a carer}
    features: [1w, 4w, 24w, ever, weeks_since]
formulas:
  - name: contacts_change_4w
    sql: 2 * contacts_4w - contacts_8w
    description: Contacts in the last 4 weeks, less those in the 4 weeks before
    says: "{size} {more} contact{s} in the last 4 weeks than in the 4 before"
    if_no: As many contacts in the last 4 weeks as in the 4 before
  - name: contacts_change_12w
    sql: 2 * contacts_12w - contacts_24w
    description: Contacts in the last 12 weeks, less those in the 12 weeks before
    says: "{size} {more} contact{s} in the last 12 weeks than in the 12 before"
    if_no: As many contacts in the last 12 weeks as in the 12 before
  - name: contacts_dna_share_24w
    sql: contacts_dna_24w::real / nullif(contacts_24w, 0)::real
    description: Share of the last 24 weeks' contacts that were missed
    says: "{value:.0%} of appointments missed in the last 24 weeks"
    unknown: No contacts in the last 24 weeks
