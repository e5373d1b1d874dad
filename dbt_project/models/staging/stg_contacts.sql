select
    keys.patient_key,
    {{ dated('occurred_at') }},
    contacts.kind,
    contacts.attendance,
    contacts.planned,
    coalesce(contacts.attendance, 'attended') != 'cancelled' as is_contact,
    coalesce(contacts.attendance, 'attended') = 'attended' as took_place
from {{ versions_of('contacts') }}
