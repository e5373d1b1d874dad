-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_contacts'), {
    "contact__facts": "is_contact",
    "contact_with_patient__facts": "took_place and kind is distinct from 'carer'",
    "contact_dna__facts": "attendance = 'dna'",
    "contact_unplanned__facts": "is_contact and not planned",
    "appointment_cancelled__facts": "not is_contact",
    "contact_face_to_face__facts": "is_contact and kind = 'face_to_face'",
    "contact_telephone__facts": "is_contact and kind = 'telephone'",
    "contact_video__facts": "is_contact and kind = 'video'",
    "contact_group__facts": "is_contact and kind = 'group'",
    "contact_carer__facts": "is_contact and kind = 'carer'",
    "contact_review__facts": "is_contact and kind = 'review'"
}) }}
