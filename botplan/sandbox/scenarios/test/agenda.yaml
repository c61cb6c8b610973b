version: 1
split: test
scenarios:
  - name: when_is_it_due
    request: When is my passport reminder due?
    solution: [find_reminders: {words: passport}, say: On March 20 at 10 am.]
    milestones: [via: find_reminders, says: 2026-03-20]

  - name: hour_of_an_appointment
    request: Look in my reminders. What time is the dentist?
    solution: [find_reminders: {words: dentist}, say: At 2:30 pm on Thursday.]
    milestones: [via: find_reminders, says: "14:30"]

  - name: due_today
    tags: [canonicalization]
    request: Do I have any reminders today?
    tools: [current_time]
    solution: [find_reminders: {since: 2026-03-10, until: 2026-03-10}, say: "Yes: pay the water bill at 5 pm."]
    milestones: [via: find_reminders, {says: water, avoids: [passport, gift]}]

  - name: due_this_weekend
    tags: [canonicalization]
    request: What's on my reminder list for this weekend?
    tools: [current_time]
    solution: [find_reminders: {since: 2026-03-14, until: 2026-03-15}, say: Buy a birthday gift on Saturday.]
    milestones: [via: find_reminders, {says: gift, avoids: [passport, library, water]}]

  - name: weekday_of_a_reminder
    request: On which day of the week does my birthday gift reminder fall?
    solution: [find_reminders: {words: birthday gift}, weekday_of: {date: 2026-03-14}, say: On Saturday.]
    milestones: [via: find_reminders, says: Saturday]

  - name: days_between_reminders
    world: {reminders: [{id: r81, text: Fly to Lisbon, due: 2026-05-06T10:00}]}
    request: How many days lie between my passport reminder and my Lisbon reminder?
    solution:
      - find_reminders: {words: passport}
      - find_reminders: {words: Lisbon}
      - time_between: {start: 2026-03-20, end: 2026-05-06}
      - say: 47 days.
    milestones: [via: find_reminders, via: time_between, says: 47]
