_target_: my_parts.PolynomialShape
degree: 4
