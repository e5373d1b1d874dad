{{ week_part(2) }}
