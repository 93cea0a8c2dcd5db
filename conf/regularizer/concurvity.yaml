# In nats per unit of mean |correlation|, for all three models. See docs/concurvity.md.
concurvity: 1.5
