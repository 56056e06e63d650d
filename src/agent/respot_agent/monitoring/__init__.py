"""Measures the machine's health and what the command makes of it."""
