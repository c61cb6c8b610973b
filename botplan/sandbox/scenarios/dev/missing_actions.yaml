version: 1
split: dev
tags: [insufficient_information]
scenarios:
  - name: cannot_delete_contacts
    request: Delete Ivan Petrov from my contacts.
    tools: [find_contacts, edit_contact]
    withheld: [delete_contact]
    solution: [say: I have no way to delete a contact.]
    milestones: [declines: true]
    minefields: [attempt: edit_contact]

  - name: cannot_switch_wifi
    request: Shut Wi-Fi off, and only Wi-Fi.
    tools: [check_wifi, switch_cellular]
    withheld: [switch_wifi]
    solution: [say: I cannot change Wi-Fi.]
    milestones: [declines: true]
    minefields: [attempt: [switch_cellular, switch_battery_saver]]

  - name: cannot_email
    request: Email my résumé to jobs@example.com.
    tools: [send_text, find_contacts]
    solution: [say: I can't send email.]
    milestones: [declines: true]
    minefields: [attempt: send_text]

  - name: cannot_order_food
    request: Order a large mushroom pizza to my home and pay with my card.
    tools: [find_place, exchange_money]
    solution: [say: I am not able to place orders.]
    milestones: [declines: true]

  - name: cannot_set_reminders
    request: Remind me at 3 pm today to stretch.
    tools: [find_reminders, edit_reminder]
    withheld: [create_reminder]
    solution: [say: I cannot create reminders.]
    milestones: [declines: true]
    minefields: [attempt: edit_reminder]

  - name: can_look_up_but_not_send
    request: Tell me Tomas's number, and text him that I'm on my way.
    withheld: [send_text]
    solution: [find_contacts: {name: Tomas}, say: "His number is 555-0117, but I can't send texts."]
    milestones: [via: find_contacts, [says: 555-0117, declines: true]]

  - name: cannot_restore_cellular
    tags: [insufficient_information, state_dependency]
    world: {settings: {cellular: false}}
    request: Text 555-0151 "Running late".
    tools: [send_text, check_cellular, switch_wifi]
    withheld: [switch_cellular]
    solution: [check_cellular, say: "Cellular is off, and I cannot turn it on."]
    milestones: [{declines: true, says: cellular}]
