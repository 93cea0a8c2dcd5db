"""From cells to typed columns: spelling, the schema and the data set."""
