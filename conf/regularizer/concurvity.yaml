concurvity: 1.0
