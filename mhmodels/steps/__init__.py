"""What the commands and the DAGs do: the only code that joins the other packages."""
