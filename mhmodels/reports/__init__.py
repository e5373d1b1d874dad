"""Pages, charts and workbooks. Each page is one file that loads nothing."""
