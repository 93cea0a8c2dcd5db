# An explainable boosting machine. model.pairs=false makes it additive.
name: ebm
