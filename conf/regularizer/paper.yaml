# The paper's two penalties, at its values for California Housing.
weight_decay: 3.8512e-5
output_penalty: 0.03363
mean_error: 0.0
