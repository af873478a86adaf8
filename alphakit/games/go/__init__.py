"""Go on boards from 5x5 to 19x19, with positional superko, no suicide and area scoring."""
