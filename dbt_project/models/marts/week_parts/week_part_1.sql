{{ week_part(1) }}
