"""Documents. Each format finds the prose, has it translated, and leaves the rest alone."""
