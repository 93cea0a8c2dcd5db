name: california
target: MedHouseVal
