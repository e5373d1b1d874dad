"""Pages, charts and workbooks. Each page is one self-contained file."""
