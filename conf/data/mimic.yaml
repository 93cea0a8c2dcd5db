# Needs permission: data.path is a folder with ADMISSIONS, ICUSTAYS and PATIENTS.
name: mimic
target: stay_days
