"""Asks the trainer to save: through the hook in its process, or through a file that it watches."""
