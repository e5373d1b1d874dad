{% set spans = [
    ('admissions', 'admitted_at', 'discharged_at'), ('referrals', 'referred_at', 'discharged_at'),
    ('diagnoses', 'diagnosed_at', 'ended_at'), ('legal_statuses', 'started_at', 'ended_at')
] %}

with patients as (
    select * from {{ source('raw', 'patients') }}
),

cutoff as (
    select * from {{ ref('stg_cutoff') }}
),

open_stays as (
    select
        admissions.id,
        admissions.patient_id,
        admissions.admitted_at
    from {{ source('raw', 'admissions') }} as admissions
    where
        admissions.discharged_at is null
        and admissions.planned is not true
        and admissions.patient_id not in (select ops.dead_patient_ids())
),

-- Teams do visit the ward, so it takes a run of contacts, well after the admission, to suggest a missing discharge.
open_but_seen as (
    select
        open_stays.id,
        open_stays.patient_id,
        open_stays.admitted_at
    from open_stays
    inner join {{ source('raw', 'contacts') }} as contacts
        on
            open_stays.patient_id = contacts.patient_id
            and contacts.occurred_at > open_stays.admitted_at + interval '14 days'
    where contacts.attendance = 'attended' and contacts.kind is distinct from 'carer'
    group by 1, 2, 3
    having count(*) >= 3
)

select
    'open_admission_with_community_contacts' as fault,
    'admissions' as table_name,
    id,
    patient_id,
    admitted_at as dated_at
from open_but_seen
union all
select
    'open_admission_with_later_stay' as fault,
    'admissions' as table_name,
    open_stays.id,
    open_stays.patient_id,
    open_stays.admitted_at as dated_at
from open_stays
where
    exists (
        select 1 from {{ source('raw', 'admissions') }} as later
        where
            later.patient_id = open_stays.patient_id
            and later.admitted_at > open_stays.admitted_at
            and later.discharged_at is not null
    )
{% for table, started_at, ended_at in spans %}
    union all
    select
        'ends_before_it_starts' as fault,
        '{{ table }}' as table_name,
        id,
        patient_id,
        {{ started_at }} as dated_at
    from {{ source('raw', table) }}
    where {{ ended_at }}::date < {{ started_at }}::date
{% endfor %}
union all
select
    'crisis_after_death' as fault,
    'crisis_events' as table_name,
    events.id,
    events.patient_id,
    events.occurred_at as dated_at
from {{ source('raw', 'crisis_events') }} as events
inner join {{ ref('stg_patient_keys') }} as keys on events.patient_id = keys.patient_id
inner join {{ ref('stg_patients') }} as patients on keys.patient_key = patients.patient_key
where patients.died_at is not null and events.occurred_at::date > patients.died_at::date
union all
select
    'impossible_birth_date' as fault,
    'patients' as table_name,
    null as id,
    patients.patient_id,
    null as dated_at
from patients
cross join cutoff
where
    patients.birth_date > least(cutoff.as_of, patients.registered_at::date, patients.died_at::date)
    or patients.birth_date < coalesce(patients.died_at, cutoff.as_of) - interval '120 years'
