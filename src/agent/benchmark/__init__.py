"""Measures what a preemption costs on the machine. docs/recovery-time.md has the method."""
