# Downloaded from OpenML, unless data.path is a copy.
name: bike
target: trip_minutes
