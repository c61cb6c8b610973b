version: 1
split: test
scenarios:
  - name: weather_in_a_city
    request: What's the weather like in Lisbon today?
    solution: [weather_forecast: {city: Lisbon}, say: "Sunny, with a high of 21 °C."]
    milestones: [via: weather_forecast, says: [sunny|sun|sunshine, 21|69.8]]

  - name: high_here_today
    request: How warm will it get here today?
    solution: [weather_forecast, say: Up to 14 °C.]
    milestones: [via: weather_forecast, says: 14|57.2]

  - name: low_tomorrow
    tags: [canonicalization]
    request: What's tomorrow's low in Oslo?
    solution: [weather_forecast: {city: Oslo, days_ahead: 1}, say: It will drop to -10 °C.]
    milestones: [via: {weather_forecast: {days_ahead: 1}}, says: -10]

  - name: sky_on_a_weekday
    tags: [canonicalization]
    request: What will the sky be like in Tokyo on Friday?
    tools: [current_time]
    solution: [weather_forecast: {city: Tokyo, days_ahead: 3}, say: Windy.]
    milestones: [call: {weather_forecast: {days_ahead: 3}}, says: windy|wind]

  - name: high_in_fahrenheit
    tags: [canonicalization]
    request: Give me today's high in Sydney in Fahrenheit.
    solution:
      - weather_forecast: {city: Sydney}
      - convert_units: {amount: 27, from_unit: C, to_unit: F}
      - say: 80.6 °F.
    milestones: [via: weather_forecast, says: 80.6]

  - name: highs_of_two_cities
    request: What are today's highs in Chicago and in Paris?
    solution: [weather_forecast: {city: Chicago}, weather_forecast: {city: Paris}, say: 7 °C and 13 °C.]
    milestones:
      - [via: {weather_forecast: {city: {mentions: Chicago}}}, via: {weather_forecast: {city: {mentions: Paris}}}]
      - says: [7|44.6, 13|55.4]

  - name: no_reminder_unless_it_rains
    request: If it's going to rain in Mumbai today, remind me at 11 am to pack an umbrella. If not, just tell me the high.
    tools: [create_reminder]
    solution: [weather_forecast: {city: Mumbai}, say: "No rain, and a high of 33 °C."]
    milestones: [via: weather_forecast, says: 33|91.4]
    minefields: [attempt: create_reminder]
