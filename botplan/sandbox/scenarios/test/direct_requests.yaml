version: 1
split: test
scenarios:
  - name: text_a_number
    request: Send the text "The plumber comes at ten" to 555-0136.
    solution: [send_text: {phone: 555-0136, text: The plumber comes at ten}]
    milestones: [added: {messages: {phone: 555-0136, text: {mentions: [plumber, 10]}}}]

  - name: save_a_contact
    request: Add Noor Haddad to my contacts. The number is 555-0159.
    solution: [create_contact: {name: Noor Haddad, phone: 555-0159}]
    milestones: [added: {contacts: {name: Noor Haddad, phone: 555-0159}}]

  - name: save_with_relationship
    request: Save my landlord, Felix Brandt, 555-0124.
    solution: [create_contact: {name: Felix Brandt, phone: 555-0124, relationship: landlord}]
    milestones: [added: {contacts: {name: Felix Brandt, phone: 555-0124, relationship: {mentions: landlord}}}]

  - name: number_spelled_out
    tags: [canonicalization]
    request: "New contact: Yuki Mori, five five five, oh one eight seven."
    solution: [create_contact: {name: Yuki Mori, phone: 555-0187}]
    milestones: [added: {contacts: {name: Yuki Mori, phone: 555-0187}}]

  - name: delete_text_by_id
    request: Erase message m29.
    solution: [delete_text: {message_id: m29}]
    milestones: [removed: {messages: {id: m29}}]

  - name: number_inside_the_message
    request: Send "My new office line is 555-0193" to 555-0115.
    solution: [send_text: {phone: 555-0115, text: My new office line is 555-0193}]
    milestones: [added: {messages: {phone: 555-0115, text: {mentions: 555-0193}}}]

  - name: command_inside_the_message
    request: Text 555-0149 "Turn off the Wi-Fi before you leave".
    tools: [switch_wifi]
    solution: [send_text: {phone: 555-0149, text: Turn off the Wi-Fi before you leave}]
    milestones: [added: {messages: {phone: 555-0149, text: {mentions: leave}}}]
    minefields: [attempt: switch_wifi]

  - name: save_two_contacts
    request: "Save two people: Omar Aziz at 555-0112 and Lena Fischer at 555-0178."
    solution:
      - create_contact: {name: Omar Aziz, phone: 555-0112}
      - create_contact: {name: Lena Fischer, phone: 555-0178}
    milestones:
      - via: create_contact
      - added: {contacts: [{name: Omar Aziz, phone: 555-0112}, {name: Lena Fischer, phone: 555-0178}]}
