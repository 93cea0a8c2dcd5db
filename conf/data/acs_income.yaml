# Downloaded by folktables, unless data.path is a PUMS person file.
name: acs_income
target: PINCP
