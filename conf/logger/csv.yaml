# Results stay in the run's folder.
name: csv
