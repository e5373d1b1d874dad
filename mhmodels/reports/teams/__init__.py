"""Each team's weekly page and workbook."""
