"""Choosing weights, and measuring translations."""
