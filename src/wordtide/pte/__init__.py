"""Predictive Text Embedding."""
