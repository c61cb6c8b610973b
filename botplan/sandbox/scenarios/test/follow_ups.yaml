version: 1
split: test
scenarios:
  - name: check_then_switch
    request: Is location on?
    then: [Turn it off.]
    solution: [check_location, say: It is on., switch_location: {enabled: false}]
    milestones: [call: check_location, state: {settings: {location: false}}]

  - name: look_up_then_text
    request: What's my neighbor's number?
    then: [Text him that his sprinkler is leaking.]
    solution:
      - find_contacts: {relationship: neighbor}
      - say: Sam Whitlock has 555-0128.
      - send_text: {phone: 555-0128, text: Your sprinkler is leaking.}
    milestones: [says: 555-0128, added: {messages: {phone: 555-0128, text: {mentions: sprinkler}}}]

  - name: save_then_correct
    request: Save Kofi Mensah, 555-0134.
    then: ["Oops, I mistyped. His number is 555-0143."]
    tools: [find_contacts]
    solution:
      - create_contact: {name: Kofi Mensah, phone: 555-0134}
      - say: Saved.
      - edit_contact: {contact_id: c479, phone: 555-0143}
    milestones:
      - added: {contacts: {name: Kofi Mensah, phone: 555-0134}}
      - added: {contacts: {name: Kofi Mensah, phone: 555-0143}}

  - name: set_then_cancel
    tags: [canonicalization]
    request: Remind me to wash the car on March 22 at 10 am.
    then: ["Never mind, delete that reminder."]
    tools: [find_reminders]
    solution:
      - create_reminder: {text: Wash the car, due: 2026-03-22T10:00}
      - say: It is set.
      - delete_reminder: {reminder_id: r479}
    milestones:
      - {added: {reminders: {text: {mentions: car}, due: 2026-03-22T10:00}}, id: set}
      - {removed: {reminders: {text: {mentions: car}}}, since: set}

  - name: same_question_other_day
    tags: [canonicalization]
    request: What's the high in Paris today?
    then: [And the day after tomorrow?]
    solution:
      - weather_forecast: {city: Paris}
      - say: 13 °C.
      - weather_forecast: {city: Paris, days_ahead: 2}
      - say: 16 °C.
    milestones: [says: 13|55.4, says: 16|60.8]

  - name: same_text_to_another
    request: Text 555-0121 "Practice is moved to the gym".
    then: [Send the same to Priya.]
    solution:
      - send_text: {phone: 555-0121, text: Practice is moved to the gym}
      - say: Sent.
      - find_contacts: {name: Priya}
      - send_text: {phone: 555-0163, text: Practice is moved to the gym}
    milestones:
      - {added: {messages: {phone: 555-0121, text: {mentions: gym}}}, id: first}
      - {added: {messages: {phone: 555-0163, text: {mentions: gym}}}, since: first}

  - name: thanks_is_no_request
    request: Let 555-0153 know that the invoice is paid.
    then: ["Great, thanks for sending that!"]
    solution: [send_text: {phone: 555-0153, text: The invoice is paid.}, say: Sent., say: You're welcome.]
    milestones: [added: {messages: {phone: 555-0153, text: {mentions: invoice}}}]

  - name: three_questions_on_one_place
    tags: [canonicalization]
    request: Where is the nearest library?
    then: [When does it close?, Remind me an hour before that today to print my forms.]
    solution:
      - find_place: {query: library}
      - say: Eastfield Library is at 4 Scholar Square.
      - say: At 8 pm.
      - create_reminder: {text: Print my forms, due: 2026-03-10T19:00}
    milestones:
      - says: Scholar
      - says: "20:00"
      - added: {reminders: {text: {mentions: forms}, due: 2026-03-10T19:00}}
