# Short labels for the survey's codes. `from` names the range of codes that starts at each number.
COW:
  codes: {1: private company, 2: non-profit, 3: local government, 4: state government, 5: federal government,
    6: self-employed, 7: own incorporated business, 8: unpaid family work, 9: unemployed}
SCHL:
  codes: {1: no schooling, 2: preschool, 3: kindergarten, 4: grade 1, 5: grade 2, 6: grade 3, 7: grade 4,
    8: grade 5, 9: grade 6, 10: grade 7, 11: grade 8, 12: grade 9, 13: grade 10, 14: grade 11, 15: grade 12,
    16: high school diploma, 17: GED, 18: under a year of college, 19: some college, 20: associate,
    21: bachelor, 22: master, 23: professional degree, 24: doctorate}
MAR:
  codes: {1: married, 2: widowed, 3: divorced, 4: separated, 5: never married}
SEX:
  codes: {1: male, 2: female}
DIS:
  codes: {1: disability, 2: no disability}
RAC1P:
  codes: {1: White, 2: Black, 3: American Indian, 4: Alaska Native, 5: American Indian or Alaska Native,
    6: Asian, 7: Pacific Islander, 8: other race, 9: two or more races}
CIT:
  codes: {1: born in the US, 2: born in a US territory, 3: born abroad to US parents, 4: naturalised,
    5: not a citizen}
MIG:
  codes: {1: same house, 2: moved from abroad, 3: moved within the US}
ESP:
  codes: {1: both parents in the labour force, 2: only father in the labour force,
    3: only mother in the labour force, 4: neither parent in the labour force,
    5: lone father in the labour force, 6: lone father not in the labour force,
    7: lone mother in the labour force, 8: lone mother not in the labour force}
RELP:
  codes: {0: householder, 1: spouse, 2: child, 3: adopted child, 4: stepchild, 5: sibling, 6: parent,
    7: grandchild, 8: parent-in-law, 9: child-in-law, 10: other relative, 11: boarder, 12: housemate,
    13: partner, 14: foster child, 15: other non-relative, 16: in an institution, 17: in other group quarters}
RELSHIPP:
  codes: {20: householder, 21: spouse, 22: partner, 23: spouse, 24: partner, 25: child, 26: adopted child,
    27: stepchild, 28: sibling, 29: parent, 30: grandchild, 31: parent-in-law, 32: child-in-law,
    33: other relative, 34: housemate, 35: foster child, 36: other non-relative, 37: in an institution,
    38: in other group quarters}
JWTR:
  codes: &transport {1: car, 2: bus, 3: tram, 4: subway, 5: train, 6: ferry, 7: taxi, 8: motorcycle,
    9: bicycle, 10: on foot, 11: at home, 12: other}
JWTRNS:
  codes: {<<: *transport, 3: subway, 4: train, 5: tram}
OCCP:
  from: {10: management, 500: business, 800: finance, 1000: computing, 1300: engineering, 1600: science,
    2000: social service, 2100: law, 2200: education, 2600: arts and media, 3000: health care,
    3600: health support, 3700: protection, 4000: food, 4200: cleaning, 4300: personal care, 4700: sales,
    5000: office, 6000: farming, 6200: construction, 6800: extraction, 7000: repair, 7700: production,
    9000: transport, 9800: military, 9920: unemployed}
ST:
  codes: &states {1: Alabama, 2: Alaska, 4: Arizona, 5: Arkansas, 6: California, 8: Colorado, 9: Connecticut,
    10: Delaware, 11: District of Columbia, 12: Florida, 13: Georgia, 15: Hawaii, 16: Idaho, 17: Illinois,
    18: Indiana, 19: Iowa, 20: Kansas, 21: Kentucky, 22: Louisiana, 23: Maine, 24: Maryland,
    25: Massachusetts, 26: Michigan, 27: Minnesota, 28: Mississippi, 29: Missouri, 30: Montana, 31: Nebraska,
    32: Nevada, 33: New Hampshire, 34: New Jersey, 35: New Mexico, 36: New York, 37: North Carolina,
    38: North Dakota, 39: Ohio, 40: Oklahoma, 41: Oregon, 42: Pennsylvania, 44: Rhode Island,
    45: South Carolina, 46: South Dakota, 47: Tennessee, 48: Texas, 49: Utah, 50: Vermont, 51: Virginia,
    53: Washington, 54: West Virginia, 55: Wisconsin, 56: Wyoming, 72: Puerto Rico}
POBP:
  codes: *states
  from: {60: US territory, 100: Europe, 200: Asia, 300: Americas, 400: Africa, 500: Oceania or elsewhere}
PUMA:
  from: {0: area}
POWPUMA:
  from: {0: area}
