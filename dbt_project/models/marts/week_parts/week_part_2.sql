{{ week_part(2, env_var('MHMODELS_BUILD_WEEK')) }}
