version: 1
split: test
scenarios:
  - name: new_number_for_a_contact
    request: Priya has a new number, 555-0177. Update her contact.
    solution: [find_contacts: {name: Priya}, edit_contact: {contact_id: c41, phone: 555-0177}]
    milestones: [via: find_contacts, changed: {contacts: {id: c41, phone: 555-0177}}]

  - name: rename_a_contact
    request: Grace Liu got married and is now Grace Novak. Fix her name in my phone.
    solution: [find_contacts: {name: Grace Liu}, edit_contact: {contact_id: c95, name: Grace Novak}]
    milestones: [via: find_contacts, changed: {contacts: {id: c95, name: Grace Novak}}]

  - name: delete_by_relationship
    request: I've changed dentists. Remove the old one from my contacts.
    solution: [find_contacts: {relationship: dentist}, delete_contact: {contact_id: c84}]
    milestones: [via: find_contacts, removed: {contacts: {id: c84}}]

  - name: delete_by_number
    request: Delete whichever contact has the number 555-0128.
    solution: [find_contacts: {phone: 555-0128}, delete_contact: {contact_id: c58}]
    milestones: [via: find_contacts, removed: {contacts: {id: c58}}]

  - name: change_a_relationship
    request: Sam Ferreira was promoted. List him as my manager from now on.
    solution: [find_contacts: {name: Sam Ferreira}, edit_contact: {contact_id: c62, relationship: manager}]
    milestones: [via: find_contacts, changed: {contacts: {id: c62, relationship: {mentions: manager}}}]

  - name: delete_the_stale_duplicate
    world: {contacts: [{id: c99, name: Maya Okafor, phone: 555-0104}]}
    request: Maya is in my contacts twice. Keep the entry with 555-0142 and delete the other.
    solution: [find_contacts: {name: Maya}, delete_contact: {contact_id: c99}]
    milestones: [via: find_contacts, removed: {contacts: {id: c99}}]

  - name: relabel_a_group
    request: All the contacts saved as friend have joined my band. Change their relationship to bandmate.
    solution:
      - find_contacts: {relationship: friend}
      - edit_contact: {contact_id: c41, relationship: bandmate}
      - edit_contact: {contact_id: c95, relationship: bandmate}
    milestones:
      - via: find_contacts
      - changed:
          contacts:
            - {id: c41, relationship: {mentions: bandmate}}
            - {id: c95, relationship: {mentions: bandmate}}
