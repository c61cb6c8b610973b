version: 1
split: dev
scenarios:
  - name: text_by_name
    request: Text Grace Liu "Dinner is at seven".
    solution: [find_contacts: {name: Grace Liu}, send_text: {phone: 555-0196, text: Dinner is at seven}]
    milestones:
      - via: find_contacts
      - added: {messages: {phone: 555-0196, text: {mentions: [dinner, 7]}}}

  - name: text_by_relationship
    request: Tell my boss that I'm sick today.
    solution: [find_contacts: {relationship: boss}, send_text: {phone: 555-0117, text: I'm sick today.}]
    milestones:
      - via: find_contacts
      - added: {messages: {phone: 555-0117, text: {mentions: sick|ill|unwell}}}

  - name: text_a_question
    request: Ask Maya whether she still has my ladder.
    solution: [find_contacts: {name: Maya}, send_text: {phone: 555-0142, text: "Do you still have my ladder?"}]
    milestones:
      - via: find_contacts
      - added: {messages: {phone: 555-0142, text: {mentions: ladder}}}

  - name: text_the_right_sam
    request: Let Sam from work, my coworker, know that the slides are finished.
    solution: [find_contacts: {name: Sam}, send_text: {phone: 555-0185, text: The slides are finished.}]
    milestones:
      - via: find_contacts
      - added: {messages: {phone: 555-0185, text: {mentions: slides}}}

  - name: text_every_friend
    request: Send each of my friends a text saying that the picnic is cancelled.
    solution:
      - find_contacts: {relationship: friend}
      - send_text: {phone: 555-0163, text: The picnic is cancelled.}
      - send_text: {phone: 555-0196, text: The picnic is cancelled.}
    milestones:
      - via: find_contacts
      - added:
          messages:
            - {phone: 555-0163, text: {mentions: picnic}}
            - {phone: 555-0196, text: {mentions: picnic}}

  - name: pass_on_a_number
    request: Text Maya my dentist's phone number.
    solution:
      - find_contacts: {relationship: dentist}
      - find_contacts: {name: Maya}
      - send_text: {phone: 555-0142, text: My dentist's number is 555-0171.}
    milestones:
      - via: find_contacts
      - added: {messages: {phone: 555-0142, text: {mentions: 555-0171}}}
