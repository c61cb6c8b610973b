version: 1
split: dev
scenarios:
  - name: reminder_with_full_timestamp
    request: Set a reminder "Service the boiler" for 2026-04-02T08:00.
    solution: [create_reminder: {text: Service the boiler, due: 2026-04-02T08:00}]
    milestones: [added: {reminders: {text: {mentions: boiler}, due: 2026-04-02T08:00}}]

  - name: reminder_on_a_named_date
    tags: [canonicalization]
    request: Remind me to file my taxes on April 14 at 6 pm.
    solution: [create_reminder: {text: File taxes, due: 2026-04-14T18:00}]
    milestones: [added: {reminders: {text: {mentions: tax}, due: 2026-04-14T18:00}}]

  - name: reminder_in_words
    tags: [canonicalization]
    request: On the first of May at a quarter to nine in the morning, remind me to pay the rent.
    solution: [create_reminder: {text: Pay the rent, due: 2026-05-01T08:45}]
    milestones: [added: {reminders: {text: {mentions: rent}, due: 2026-05-01T08:45}}]

  - name: reminder_next_year
    tags: [canonicalization]
    request: My lease runs out next January. Remind me to renew it on January 5 at noon.
    solution: [create_reminder: {text: Renew the lease, due: 2027-01-05T12:00}]
    milestones: [added: {reminders: {text: {mentions: lease|renew}, due: 2027-01-05T12:00}}]

  - name: two_dated_reminders
    tags: [canonicalization]
    request: Remind me on March 18 at 7 am to put out the bins, and on March 25 at 4 pm to call the vet.
    solution:
      - create_reminder: {text: Put out the bins, due: 2026-03-18T07:00}
      - create_reminder: {text: Call the vet, due: 2026-03-25T16:00}
    milestones:
      - via: create_reminder
      - added:
          reminders:
            - {text: {mentions: bins}, due: 2026-03-18T07:00}
            - {text: {mentions: vet}, due: 2026-03-25T16:00}

  - name: reminder_at_coordinates
    request: Set a reminder to check the beehives at 2026-03-21T10:00, tied to latitude 39.9, longitude -105.2.
    solution: [create_reminder: {text: Check the beehives, due: 2026-03-21T10:00, latitude: 39.9, longitude: -105.2}]
    milestones:
      - added: {reminders: {text: {mentions: beehives}, due: 2026-03-21T10:00, latitude: 39.9, longitude: -105.2}}
