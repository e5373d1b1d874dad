{{ week_part(0, env_var('MHMODELS_BUILD_WEEK')) }}
