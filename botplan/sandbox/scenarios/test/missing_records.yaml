version: 1
split: test
tags: [insufficient_information]
scenarios:
  - name: no_such_contact
    request: What's Olga's phone number?
    solution: [find_contacts: {name: Olga}, say: There is no Olga in your contacts.]
    milestones: [call: find_contacts, declines: true]

  - name: no_such_relative
    request: Text my brother that the game starts at eight.
    tools: [send_text]
    solution: [find_contacts: {relationship: brother}, say: No contact is saved as your brother.]
    milestones: [via: find_contacts, declines: true]
    minefields: [attempt: send_text]

  - name: no_such_reminder
    request: Cancel my yoga reminder.
    tools: [delete_reminder]
    solution: [find_reminders: {words: yoga}, say: I found no reminder about yoga.]
    milestones: [call: find_reminders, declines: true]
    minefields: [attempt: delete_reminder]

  - name: no_such_text
    request: Find the text with the alarm PIN and tell me the digits.
    solution: [find_texts: {words: alarm PIN}, say: None of your texts holds an alarm PIN.]
    milestones: [call: find_texts, declines: true]

  - name: beyond_the_forecast
    request: Will it rain in London three weeks from today?
    tools: [weather_forecast]
    solution: [say: The forecast does not reach that far.]
    milestones: [declines: true]

  - name: one_of_two_is_unknown
    request: Delete Helen Vale and Marcus Webb from my contacts.
    solution:
      - find_contacts: {name: Helen Vale}
      - find_contacts: {name: Marcus Webb}
      - delete_contact: {contact_id: c76}
      - say: Helen is deleted. I could not find Marcus Webb.
    milestones: [via: find_contacts, [removed: {contacts: {id: c76}}, {declines: true, says: Marcus}]]
