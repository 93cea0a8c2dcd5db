_target_: my_family.Gamma
