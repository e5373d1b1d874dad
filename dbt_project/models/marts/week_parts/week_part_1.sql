{{ week_part(1, env_var('MHMODELS_BUILD_WEEK')) }}
