"""What people read: pages, charts and workbooks. Each page is one file that loads nothing."""
