"""The quadratic rule: its fit at one point, and the averages over that point."""
