"""Runs the user's programs, and stops them so that they can save."""
