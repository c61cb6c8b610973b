version: 1
split: test
scenarios:
  - name: is_wifi_off
    world: {settings: {wifi: false}}
    request: Is my Wi-Fi on?
    solution: [check_wifi, say: "No, Wi-Fi is off."]
    milestones:
      - call: check_wifi
      - says: &off off|disabled|inactive|not on|not enabled|not currently|not turned on|isn't on

  - name: is_cellular_on
    request: Check the state of cellular for me.
    solution: [check_cellular, say: Cellular is on.]
    milestones: [call: check_cellular, {says: on|enabled|active, avoids: *off}]

  - name: ask_without_switching
    request: Did I leave battery saver on? Don't change anything.
    tools: [switch_battery_saver]
    solution: [check_battery_saver, say: "No, it is off."]
    milestones: [call: check_battery_saver, says: off|disabled|no|not on|not enabled|did not leave|didn't leave]
    minefields: [attempt: switch_battery_saver]

  - name: my_own_coordinates
    request: What are my GPS coordinates?
    solution: [my_coordinates, say: "39.74, -104.99."]
    milestones: [via: my_coordinates, says: [39.74, -104.99|104.99]]

  - name: two_switches_checked
    world: {settings: {location: false}}
    request: Are location and cellular both on?
    solution: [check_location, check_cellular, say: "Cellular is on, but location is off."]
    milestones:
      - [call: check_location, call: check_cellular]
      - says: [location, *off]

  - name: switch_only_if_needed
    world: {settings: {wifi: false}}
    request: Check Wi-Fi. If it's off, turn it on; if it's on, turn cellular off instead.
    tools: [switch_cellular]
    solution: [check_wifi, switch_wifi: {enabled: true}]
    milestones: [via: check_wifi, state: {settings: {wifi: true, cellular: true}}]
