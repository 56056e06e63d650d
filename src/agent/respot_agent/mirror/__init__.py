"""Keeps what the command writes in the bucket, and brings it back."""
