"""The AMORE benchmark for drift explainers."""
