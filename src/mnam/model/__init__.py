"""The model in plain torch: shape networks, the additive sum, the gate and the mixture."""
