select
    keys.patient_key,
    {{ dated('occurred_at') }},
    contacts.kind,
    contacts.attendance,
    contacts.planned,
    coalesce(contacts.attendance, 'attended') != 'cancelled' as is_contact,
    coalesce(contacts.attendance, 'attended') = 'attended' as took_place
from {{ source('raw', 'contacts') }} as contacts
inner join {{ ref('stg_patient_keys') }} as keys on contacts.patient_id = keys.patient_id
