"""Cohorts: everyone's options, as a plain call or as a job."""
