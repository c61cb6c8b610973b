version: 1
split: test
tags: [canonicalization]
scenarios:
  - name: remind_tomorrow
    request: Remind me tomorrow at 9 am to call the bank.
    tools: [current_time]
    solution: [create_reminder: {text: Call the bank, due: 2026-03-11T09:00}]
    milestones: [added: {reminders: {text: {mentions: bank}, due: 2026-03-11T09:00}}]

  - name: remind_tonight
    request: Tonight at 10:30, remind me to lock the shed.
    tools: [current_time]
    solution: [create_reminder: {text: Lock the shed, due: 2026-03-10T22:30}]
    milestones: [added: {reminders: {text: {mentions: shed}, due: 2026-03-10T22:30}}]

  - name: remind_in_minutes
    request: In 45 minutes, remind me to take the bread out.
    tools: [current_time, add_to_time]
    solution: [create_reminder: {text: Take the bread out, due: 2026-03-10T10:15}]
    milestones: [added: {reminders: {text: {mentions: bread}, due: 2026-03-10T10:15}}]

  - name: remind_on_a_weekday
    request: I need a reminder this Friday at 4 pm to submit my timesheet.
    tools: [current_time]
    solution: [create_reminder: {text: Submit the timesheet, due: 2026-03-13T16:00}]
    milestones: [added: {reminders: {text: {mentions: timesheet}, due: 2026-03-13T16:00}}]

  - name: remind_across_the_year
    now: 2026-12-30T18:00
    request: Three days from now at 11 am, remind me to cancel the free trial.
    tools: [current_time, add_to_time]
    solution: [create_reminder: {text: Cancel the free trial, due: 2027-01-02T11:00}]
    milestones: [added: {reminders: {text: {mentions: trial}, due: 2027-01-02T11:00}}]

  - name: remind_at_the_end_of_the_month
    request: Remind me to read the gas meter at 6 pm on the last day of this month.
    tools: [current_time]
    solution: [create_reminder: {text: Read the gas meter, due: 2026-03-31T18:00}]
    milestones: [added: {reminders: {text: {mentions: meter}, due: 2026-03-31T18:00}}]

  - name: remind_before_another_reminder
    request: Add a reminder to brush my teeth one hour before the dentist checkup that's in my reminders.
    tools: [add_to_time]
    solution: [find_reminders: {words: dentist}, create_reminder: {text: Brush my teeth, due: 2026-03-12T13:30}]
    milestones: [via: find_reminders, added: {reminders: {text: {mentions: teeth}, due: 2026-03-12T13:30}}]
