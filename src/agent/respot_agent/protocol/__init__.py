"""What the agent and the functions tell one another, and what the machine remembers of it."""
