# Downloaded by folktables, unless data.path is a PUMS person file.
name: acs_travel
target: JWMNP
