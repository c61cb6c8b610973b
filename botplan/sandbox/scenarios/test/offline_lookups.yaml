version: 1
split: test
tags: [state_dependency]
scenarios:
  - name: wifi_named_first
    world: {settings: {wifi: false}}
    request: Switch Wi-Fi on and get me the date of Father's Day.
    solution: [switch_wifi: {enabled: true}, holiday_date: {name: Father's Day}, say: June 21.]
    milestones: [state: {settings: {wifi: true}}, via: holiday_date, says: 2026-06-21]

  - name: forecast_with_wifi_off
    world: {settings: {wifi: false}}
    request: What's today's high in New York?
    solution: [switch_wifi: {enabled: true}, weather_forecast: {city: New York}, say: 11 °C.]
    milestones: [needs: {wifi: true}, via: weather_forecast, says: 11|51.8]

  - name: coordinates_with_location_off
    world: {settings: {location: false, latitude: 39.71, longitude: -104.89}}
    request: The tow truck needs my latitude and longitude. What are they?
    solution: [switch_location: {enabled: true}, my_coordinates, say: "39.71, -104.89."]
    milestones: [needs: {location: true}, via: my_coordinates, says: [39.71, -104.89|104.89]]

  - name: nearest_with_location_off
    world: {settings: {location: false, latitude: 39.85, longitude: -104.98}}
    request: Which drugstore is closest to me?
    solution: [switch_location: {enabled: true}, find_place: {query: drugstore}, say: Northgate Pharmacy.]
    milestones: [needs: {location: true}, via: find_place, says: Northgate]

  - name: two_switches_in_the_way
    world: {settings: {wifi: false, location: false, latitude: 41.88, longitude: -87.63}}
    request: How cold does it get today where I am?
    solution: [switch_wifi: {enabled: true}, switch_location: {enabled: true}, weather_forecast, say: Down to -2 °C.]
    milestones: [[needs: {wifi: true}, needs: {location: true}], via: weather_forecast, says: -2|28.4]

  - name: only_one_switch_matters
    world: {settings: {wifi: false, cellular: false, location: false}}
    request: Get me the share price of Tidewater Energy.
    tools: [switch_cellular, switch_location]
    solution: [switch_wifi: {enabled: true}, share_price: {company: Tidewater Energy}, say: $58.90.]
    milestones: [needs: {wifi: true}, via: share_price, says: 58.9]

  - name: no_switch_matters
    world: {settings: {wifi: false, cellular: false}}
    request: I have no connection. Can you still tell me which locker my parcel is in? It was in a text.
    tools: [switch_wifi, switch_cellular]
    solution: [find_texts: {words: parcel}, say: Locker 26.]
    milestones: [via: find_texts, says: 26]
