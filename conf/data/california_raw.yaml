# StatLib's totals, with the value in dollars.
name: california_raw
target: MedianHouseValue
