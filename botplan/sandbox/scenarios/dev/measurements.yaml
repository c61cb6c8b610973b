version: 1
split: dev
scenarios:
  - name: miles_to_kilometers
    request: Convert 37 miles to kilometers.
    solution: [convert_units: {amount: 37, from_unit: miles, to_unit: kilometers}, say: That is 59.55 km.]
    milestones: [via: convert_units, says: 59.55]

  - name: oven_temperature
    tags: [canonicalization]
    request: The recipe says to bake at 425 F, but my oven is in Celsius. What do I set it to?
    solution: [convert_units: {amount: 425, from_unit: F, to_unit: C}, say: Set it to 218 °C.]
    milestones: [via: convert_units, says: 218.33|220]

  - name: amount_in_words
    tags: [canonicalization]
    request: How many grams is two and a half pounds of flour?
    solution: [convert_units: {amount: 2.5, from_unit: lb, to_unit: g}, say: "About 1,134 grams."]
    milestones: [via: convert_units, says: 1133.98]

  - name: race_time
    request: My watch says the race took 13729 seconds. What is that in hours, minutes and seconds?
    solution: [split_seconds: {seconds: 13729}, say: "3 hours, 48 minutes and 49 seconds."]
    milestones: [via: split_seconds, says: [3|3:48, 48|3:48, 49|3 48 49]]

  - name: distance_from_here
    request: How many kilometers am I from latitude 40.02, longitude -105.27?
    solution:
      - my_coordinates
      - distance_between: {from_latitude: 39.74, from_longitude: -104.99, to_latitude: 40.02, to_longitude: -105.27}
      - say: You are 39.2 km away.
    milestones: [via: my_coordinates, via: distance_between, says: 39.2]

  - name: suitcase_then_backpack
    request: How much is 23 kg in pounds?
    then: [And 8 kg?]
    solution:
      - convert_units: {amount: 23, from_unit: kg, to_unit: lb}
      - say: 50.71 pounds.
      - convert_units: {amount: 8, from_unit: kg, to_unit: lb}
      - say: 17.64 pounds.
    milestones: [says: 50.71|50.6, says: 17.64]
