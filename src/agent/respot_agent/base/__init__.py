"""What every other part uses: faults, background work and the masking of secrets."""
