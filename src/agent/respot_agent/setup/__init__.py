"""Makes the machine ready for the command."""
