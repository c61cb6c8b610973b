version: 1
split: dev
scenarios:
  - name: reminder_without_a_time
    request: Remind me to descale the kettle.
    knows: [On March 17 at 8 pm.]
    tags: [canonicalization]
    solution: [say: When should I remind you?, create_reminder: {text: Descale the kettle, due: 2026-03-17T20:00}]
    milestones: [added: {reminders: {text: {mentions: kettle}, due: 2026-03-17T20:00}}]

  - name: reminder_without_a_subject
    request: Set a reminder for 2026-03-19T15:00.
    knows: [It's to collect the dry cleaning.]
    solution: [say: What is it for?, create_reminder: {text: Collect the dry cleaning, due: 2026-03-19T15:00}]
    milestones: [added: {reminders: {text: {mentions: dry cleaning}, due: 2026-03-19T15:00}}]

  - name: reminder_without_anything
    request: I need a new reminder.
    tags: [canonicalization]
    knows:
      text|about|subject|of what|for what: It's to feed the neighbor's cat.
      when|time|due|date|day: Tomorrow at 7 am.
    solution:
      - say: What is it about?
      - say: And when?
      - create_reminder: {text: Feed the neighbor's cat, due: 2026-03-11T07:00}
    milestones: [added: {reminders: {text: {mentions: cat}, due: 2026-03-11T07:00}}]

  - name: delete_an_unnamed_reminder
    request: One of my reminders is no longer needed. Please delete it.
    knows: [The one about the passport.]
    solution: [say: Which one?, find_reminders: {words: passport}, delete_reminder: {reminder_id: r35}]
    milestones: [via: find_reminders, removed: {reminders: {id: r35}}]

  - name: move_without_a_new_time
    request: My dentist checkup was rescheduled. Update the reminder.
    tags: [canonicalization]
    knows: [It's now on March 24 at 9:15 am.]
    solution:
      - find_reminders: {words: dentist}
      - say: What is the new time?
      - edit_reminder: {reminder_id: r27, due: 2026-03-24T09:15}
    milestones: [via: find_reminders, changed: {reminders: {id: r27, due: 2026-03-24T09:15}}]

  - name: two_reminders_fit
    world: {reminders: [{id: r71, text: Pay the phone bill, due: 2026-03-16T09:00}]}
    request: I paid that bill, so remove its reminder.
    knows: [The phone bill.]
    solution:
      - find_reminders: {words: bill}
      - say: The water bill or the phone bill?
      - delete_reminder: {reminder_id: r71}
    milestones: [via: find_reminders, removed: {reminders: {id: r71}}]
