"""Dates for undated documents."""
