"""Patient-week features: their declaration, the dbt build, the data checks, and reading them."""
