# scikit-learn's histogram gradient boosting.
name: gbt
