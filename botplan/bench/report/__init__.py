"""What a results folder says: a summary, shown as a table, JSON, CSV and a page."""
