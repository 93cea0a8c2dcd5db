# The values printed in "Generalizing Neural Additive Models via Statistical Multimodal Analysis".
# Scores are text, to keep their printed precision.
datasets:
  california: {title: CA Housing, folds: 5}
  fico: {title: FICO, folds: 5}
  mimic: {title: MIMIC, folds: 5}
  bike: {title: BIKE, folds: 3}
  acs_income: {title: ACS Income, folds: 3}
  acs_travel: {title: ACS Travel, folds: 3}
table1:  # MAE of NAM, likelihood of pNAM, MAE and likelihood of MNAM
  california: ["0.48", "0.58", "0.46", "0.73"]
  fico: ["2.7", "0.084", "2.7", "0.084"]
  mimic: ["1.5", "0.15", "1.5", "0.25"]
  bike: ["3.4", "0.069", "3.4", "0.092"]
  acs_income: ["37.2", "0.011", "35.7", "0.013"]
  acs_travel: ["15.6", "0.017", "15.5", "0.036"]
table2:  # NAM then MNAM: seconds, seconds per epoch, epochs. FICO's last value is printed with a minus sign.
  california: ["636.38", "411.73", "0.72", "0.84", "885.36", "489.85"]
  fico: ["326.26", "337.54", "0.78", "0.85", "417.34", "397.67"]
  mimic: ["173.10", "278.58", "0.93", "1.09", "186.64", "256.53"]
  bike: ["410.42", "477.62", "1.37", "1.85", "298.76", "258.36"]
  acs_income: ["1460.31", "896.41", "3.22", "4.47", "453.65", "200.40"]
  acs_travel: ["2411.51", "946.55", "3.86", "5.75", "624.43", "164.58"]
table3:  # MAE of LR, NAM, MNAM, EBM, GBT
  california: ["0.54", "0.48", "0.46", "0.34", "0.31"]
  fico: ["3.38", "2.7", "2.7", "2.5", "2.4"]
  mimic: ["1.5", "1.5", "1.5", "1.5", "1.5"]
  bike: ["3.65", "3.4", "3.4", "3.4", "3.4"]
  acs_income: ["40.0", "37.2", "35.7", "33.3", "31.8"]
  acs_travel: ["16.8", "15.6", "15.5", "14.2", "13.8"]
table4:  # by learning rate, HT then ST: share of stable runs, seconds, MAE, EMD
  0.05: ["100%", "217.61", "43.89", "145.38", "0%", "NA", "NA", "NA"]
  0.01: ["100%", "386.13", "5.23", "4.03", "0%", "NA", "NA", "NA"]
  0.005: ["100%", "470.94", "3.12", "0.25", "0%", "NA", "NA", "NA"]
  0.001: ["100%", "462.05", "3.14", "0.19", "95%", "488.77", "2.82", "0.40"]
  0.0005: ["100%", "929.62", "3.09", "0.19", "100%", "891.53", "2.98", "0.36"]
  0.0001: ["100%", "1029.1", "3.12", "0.29", "100%", "1036.5", "3.06", "0.30"]
  0.00005: ["100%", "992.03", "3.31", "0.28", "100%", "1050.7", "3.08", "0.45"]
table5:
  california: {learning_rate: 0.009896, regularizer.weight_decay: 3.8512e-5, regularizer.output_penalty: 0.03363, k: 2, gate_weight: 0.6118}
  fico: {learning_rate: 0.05, regularizer.weight_decay: 1.0e-6, regularizer.output_penalty: 0.0166, k: 1, gate_weight: 0.7762}
  mimic: {learning_rate: 0.01805, regularizer.weight_decay: 7.0946e-5, regularizer.output_penalty: 0.01908, k: 2, gate_weight: 0.7214}
  bike: {learning_rate: 0.01172, regularizer.weight_decay: 9.1022e-5, regularizer.output_penalty: 0.09256, k: 6, gate_weight: 0.3537}
  acs_income: {learning_rate: 0.02873, regularizer.weight_decay: 9.13e-5, regularizer.output_penalty: 0.00167, k: 4, gate_weight: 0.494}
  acs_travel: {learning_rate: 0.01894, regularizer.weight_decay: 9.3377e-5, regularizer.output_penalty: 0.0028, k: 4, gate_weight: 0.3634}
table6:  # EMD of LR, NAM, MNAM, EBM, GBT
  california: ["0.29", "0.24", "0.077", "0.11", "0.09"]
  fico: ["1.16", "0.73", "0.60", "0.51", "0.51"]
  mimic: ["1.36", "1.43", "0.24", "1.32", "1.25"]
  bike: ["3.06", "2.50", "0.26", "2.45", "2.43"]
  acs_income: ["27.1", "21.3", "7.4", "14.5", "12.9"]
  acs_travel: ["14.2", "12.8", "3.1", "8.9", "8.7"]
