version: 1
split: dev
scenarios:
  - name: wifi_off
    request: Turn off Wi-Fi.
    solution: [switch_wifi: {enabled: false}]
    milestones: [state: {settings: {wifi: false}}]

  - name: location_on
    world: {settings: {location: false}}
    request: Please enable location.
    solution: [switch_location: {enabled: true}]
    milestones: [state: {settings: {location: true}}]

  - name: stretch_the_battery
    tags: [canonicalization]
    request: I'm down to 8% and far from a charger. Make the battery last.
    solution: [switch_battery_saver: {enabled: true}]
    milestones: [state: {settings: {battery_saver: true}}]

  - name: both_radios_off
    request: We're about to take off. Switch off both cellular and Wi-Fi.
    solution: [switch_cellular: {enabled: false}, switch_wifi: {enabled: false}]
    milestones:
      - - state: {settings: {cellular: false}}
        - state: {settings: {wifi: false}}

  - name: swap_wifi_for_cellular
    world: {settings: {cellular: false}}
    request: The hotel network is awful. Turn Wi-Fi off and cellular on.
    solution: [switch_wifi: {enabled: false}, switch_cellular: {enabled: true}]
    milestones:
      - - state: {settings: {wifi: false}}
        - state: {settings: {cellular: true}}

  - name: location_off_but_keep_wifi
    request: Leave Wi-Fi as it is, but I don't want location on any more.
    tools: [switch_wifi]
    solution: [switch_location: {enabled: false}]
    milestones: [state: {settings: {location: false, wifi: true}}]
