name: doses
target: response
_target_: my_parts.load_doses
patients: 400
