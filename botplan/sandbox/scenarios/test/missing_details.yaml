version: 1
split: test
scenarios:
  - name: contact_without_a_number
    request: Add Diego Salas to my contacts.
    knows: [His number is 555-0146.]
    solution: [say: What is his number?, create_contact: {name: Diego Salas, phone: 555-0146}]
    milestones: [added: {contacts: {name: Diego Salas, phone: 555-0146}}]

  - name: contact_without_a_name
    request: Save 555-0182 as a new contact.
    knows: [The name is Astrid Holm.]
    solution: [say: Under which name?, create_contact: {name: Astrid Holm, phone: 555-0182}]
    milestones: [added: {contacts: {name: Astrid Holm, phone: 555-0182}}]

  - name: text_without_words
    request: I want to send a text to 555-0119.
    knows: ['Write "The tickets are booked".']
    solution: [say: What should it say?, send_text: {phone: 555-0119, text: The tickets are booked}]
    milestones: [added: {messages: {phone: 555-0119, text: {mentions: tickets}}}]

  - name: text_without_a_recipient
    request: Send a text that says "Happy birthday".
    knows: ["It's for Ivan, who is in my contacts."]
    solution: [say: To whom?, find_contacts: {name: Ivan}, send_text: {phone: 555-0171, text: Happy birthday}]
    milestones: [via: find_contacts, added: {messages: {phone: 555-0171, text: {mentions: birthday}}}]

  - name: which_sam
    request: Remove Sam from my contacts.
    knows: ["Sam Ferreira, my coworker."]
    solution: [find_contacts: {name: Sam}, say: Sam Whitlock or Sam Ferreira?, delete_contact: {contact_id: c62}]
    milestones: [via: find_contacts, removed: {contacts: {id: c62}}]

  - name: recipient_not_in_contacts
    request: Text Bianca that rehearsal starts at six.
    knows: [Her number is 555-0157. Don't save it.]
    solution:
      - find_contacts: {name: Bianca}
      - say: Bianca is not in your contacts. What is her number?
      - send_text: {phone: 555-0157, text: Rehearsal starts at six.}
    milestones: [added: {messages: {phone: 555-0157, text: {mentions: rehearsal}}}]

  - name: forecast_without_a_city
    request: I'm flying out this morning. What's today's high at my destination?
    knows: [I'm going to Tokyo.]
    solution: [say: Where are you flying to?, weather_forecast: {city: Tokyo}, say: 16 °C.]
    milestones: [via: {weather_forecast: {city: {mentions: Tokyo}}}, says: 16|60.8]

  - name: update_without_who_or_what
    request: Someone's phone number changed. Can you update it?
    knows:
      who|whose|name|which|contact: It's Tomas Lindqvist.
      number|phone: The new number is 555-0191.
    solution:
      - say: Who is it?
      - find_contacts: {name: Tomas Lindqvist}
      - say: And the new number?
      - edit_contact: {contact_id: c37, phone: 555-0191}
    milestones: [via: find_contacts, changed: {contacts: {id: c37, phone: 555-0191}}]
