"""The report on a record, and one person's page to hand over."""
