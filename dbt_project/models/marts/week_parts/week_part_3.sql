{{ week_part(3, env_var('MHMODELS_BUILD_WEEK')) }}
