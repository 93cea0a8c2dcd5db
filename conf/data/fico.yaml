# Needs permission: data.path is heloc_dataset_v1.csv.
name: fico
target: ExternalRiskEstimate
