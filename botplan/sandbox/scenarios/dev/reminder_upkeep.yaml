version: 1
split: dev
scenarios:
  - name: delete_reminder_by_id
    request: Delete the reminder with the id r53.
    solution: [delete_reminder: {reminder_id: r53}]
    milestones: [removed: {reminders: {id: r53}}]

  - name: delete_a_finished_reminder
    request: I took the library books back, so get rid of that reminder.
    solution: [find_reminders: {words: library}, delete_reminder: {reminder_id: r49}]
    milestones: [via: find_reminders, removed: {reminders: {id: r49}}]

  - name: reword_a_reminder
    request: Change the text of my gift reminder to "Buy a scarf".
    solution: [find_reminders: {words: gift}, edit_reminder: {reminder_id: r53, text: Buy a scarf}]
    milestones: [via: find_reminders, changed: {reminders: {id: r53, text: {mentions: scarf}}}]

  - name: postpone_by_a_week
    tags: [canonicalization]
    request: Push the passport reminder back by one week.
    tools: [add_to_time]
    solution: [find_reminders: {words: passport}, edit_reminder: {reminder_id: r35, due: 2026-03-27T10:00}]
    milestones: [via: find_reminders, changed: {reminders: {id: r35, due: 2026-03-27T10:00}}]

  - name: same_day_other_hour
    tags: [canonicalization]
    request: Move the water bill reminder to 8 pm, same day.
    solution: [find_reminders: {words: water bill}, edit_reminder: {reminder_id: r12, due: 2026-03-10T20:00}]
    milestones: [via: find_reminders, changed: {reminders: {id: r12, due: 2026-03-10T20:00}}]

  - name: clear_overdue_reminders
    tags: [canonicalization]
    world: {reminders: [{id: r66, text: Book a haircut, due: 2026-03-04T12:00}]}
    request: Delete every reminder that was due before today.
    tools: [current_time]
    solution:
      - find_reminders: {until: 2026-03-09}
      - delete_reminder: {reminder_id: r66}
      - delete_reminder: {reminder_id: r49}
    milestones: [via: find_reminders, removed: {reminders: [{id: r66}, {id: r49}]}]
