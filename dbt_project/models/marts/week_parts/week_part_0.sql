{{ week_part(0) }}
