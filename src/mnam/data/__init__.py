"""Tables: reading, column types, knots and splits."""
