version: 1
split: test
scenarios:
  - name: answer_an_invitation
    request: Somebody texted me about lunch. Answer them with "Count me in".
    solution: [find_texts: {words: lunch}, send_text: {phone: 555-0163, text: Count me in}]
    milestones: [via: find_texts, added: {messages: {phone: 555-0163, text: {mentions: count me in}}}]

  - name: forward_a_code
    request: Find the gate code in my texts and send it to Priya.
    solution:
      - find_texts: {words: gate code}
      - find_contacts: {name: Priya}
      - send_text: {phone: 555-0163, text: The gate code is 7351.}
    milestones:
      - [via: find_texts, via: find_contacts]
      - added: {messages: {phone: 555-0163, text: {mentions: 7351}}}

  - name: reminder_from_a_text
    tags: [canonicalization]
    request: Check the text about the flight, and set a reminder "Airport pickup" for the moment it lands.
    tools: [current_time]
    solution: [find_texts: {words: flight}, create_reminder: {text: Airport pickup, due: 2026-03-13T18:40}]
    milestones: [via: find_texts, added: {reminders: {text: {mentions: airport}, due: 2026-03-13T18:40}}]

  - name: reminder_on_a_holiday
    tags: [canonicalization]
    request: Remind me to buy flowers at 8 am on Mother's Day.
    solution: [holiday_date: {name: Mother's Day}, create_reminder: {text: Buy flowers, due: 2026-05-10T08:00}]
    milestones: [via: holiday_date, added: {reminders: {text: {mentions: flowers}, due: 2026-05-10T08:00}}]

  - name: save_an_unknown_sender
    request: Save the number that texted me about a parcel under the name Swift Couriers.
    solution: [find_texts: {words: parcel}, create_contact: {name: Swift Couriers, phone: 555-0155}]
    milestones: [via: find_texts, added: {contacts: {name: Swift Couriers, phone: 555-0155}}]

  - name: two_unrelated_jobs
    request: Disable location, and tell me my sister's number.
    solution: [switch_location: {enabled: false}, find_contacts: {relationship: sister}, say: Done. It is 555-0142.]
    milestones: [[state: {settings: {location: false}}, says: 555-0142]]

  - name: warn_if_it_snows
    tags: [canonicalization]
    request: See what the weather does here tomorrow. If it's snow, text 555-0113 "No hike"; otherwise text them "Hike is on".
    solution: [weather_forecast: {days_ahead: 1}, send_text: {phone: 555-0113, text: No hike}]
    milestones:
      - call: {weather_forecast: {days_ahead: 1}}
      - added: {messages: {phone: 555-0113, text: {mentions: no hike}}}

  - name: share_an_address_without_signal
    tags: [state_dependency]
    world: {settings: {cellular: false}}
    request: Text the street address of Juniper Cafe to Tomas.
    solution:
      - find_place: {query: Juniper Cafe}
      - find_contacts: {name: Tomas}
      - switch_cellular: {enabled: true}
      - send_text: {phone: 555-0117, text: Juniper Cafe is at 18 Alder Street.}
    milestones:
      - [via: find_place, via: find_contacts, needs: {cellular: true}]
      - added: {messages: {phone: 555-0117, text: {mentions: 18 Alder}}}
