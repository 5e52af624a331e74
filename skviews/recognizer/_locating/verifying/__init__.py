"""Whether an object is really there: its synthesised view against the pixels."""
