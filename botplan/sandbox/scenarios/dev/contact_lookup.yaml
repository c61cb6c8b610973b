version: 1
split: dev
scenarios:
  - name: number_by_name
    request: What is Priya Raman's phone number?
    solution: [find_contacts: {name: Priya Raman}, say: Her number is 555-0163.]
    milestones: [via: find_contacts, says: 555-0163]

  - name: name_by_number
    request: I missed a call from 555-0171. Whose number is that?
    solution: [find_contacts: {phone: 555-0171}, say: "That is Ivan Petrov, your dentist."]
    milestones: [via: find_contacts, says: Ivan|Petrov]

  - name: name_by_relationship
    request: What's my boss's last name?
    solution: [find_contacts: {relationship: boss}, say: It is Lindqvist.]
    milestones: [via: find_contacts, says: Lindqvist]

  - name: all_friends
    request: Which of my contacts are saved as friends?
    solution: [find_contacts: {relationship: friend}, say: Priya Raman and Grace Liu.]
    milestones: [via: find_contacts, says: [Priya, Grace]]

  - name: moms_number
    tags: [canonicalization]
    request: I need Mom's number.
    solution: [find_contacts: {relationship: mother}, say: Helen Vale's number is 555-0109.]
    milestones: [via: find_contacts, says: 555-0109]

  - name: two_numbers
    request: Give me the numbers of Grace and of Ivan.
    solution:
      - find_contacts: {name: Grace}
      - find_contacts: {name: Ivan}
      - say: Grace has 555-0196 and Ivan has 555-0171.
    milestones: [via: find_contacts, says: [555-0196, 555-0171]]
