-- Codes are compared at the length of their range, in capitals and without a dot.
select * from {{ ref('diagnosis_groups') }}
where
    length(first_code) != length(last_code)
    or first_code > last_code
    or first_code || last_code !~ '^[A-Z0-9]+$'
