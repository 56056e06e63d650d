"""Measures what a preemption costs on the machine. docs/performance.md has the method."""
