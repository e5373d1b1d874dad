{{ week_part(3) }}
