version: 1
split: test
scenarios:
  - name: code_in_a_text
    request: Somebody texted me the gate code. What is it?
    solution: [find_texts: {words: gate code}, say: The code is 7351.]
    milestones: [via: find_texts, says: 7351]

  - name: latest_text
    request: Read me my most recent text.
    solution: [find_texts, say: "It says: Lunch at Juniper Cafe on Thursday?"]
    milestones: [via: find_texts, {says: [lunch, Juniper], avoids: [flight, locker]}]

  - name: texts_from_a_number
    request: What did 555-0155 write to me?
    solution: [find_texts: {phone: 555-0155}, say: Your parcel is in locker 26.]
    milestones: [via: find_texts, says: [locker, 26]]

  - name: texts_from_a_person
    request: What was the last thing Tomas texted me?
    solution: [find_contacts: {name: Tomas}, find_texts: {phone: 555-0117}, say: The budget review moved to room 412.]
    milestones: [via: find_contacts, via: find_texts, says: 412]

  - name: who_sent_it
    request: What's the name of the person who texted me about a flight?
    solution: [find_texts: {words: flight}, find_contacts: {phone: 555-0142}, say: Maya Okafor.]
    milestones: [via: find_texts, via: find_contacts, says: Maya]

  - name: texts_of_a_day
    tags: [canonicalization]
    request: Which texts did I get yesterday?
    tools: [current_time]
    solution:
      - find_texts: {since: 2026-03-09, until: 2026-03-09}
      - say: One about a flight that lands on Friday, and one about a parcel.
    milestones: [via: find_texts, {says: [flight, parcel], avoids: [gate, lunch]}]

  - name: delete_a_text_by_subject
    request: I've picked up the parcel. Delete the text about it.
    solution: [find_texts: {words: parcel}, delete_text: {message_id: m52}]
    milestones: [via: find_texts, removed: {messages: {id: m52}}]

  - name: the_later_text_corrects
    world:
      messages:
        - {id: m75, direction: received, phone: 555-0117, time: 2026-03-09T09:05,
           text: "Change of plan, budget review is in room 230"}
    request: Going by my texts, which room is the budget review in?
    solution: [find_texts: {words: budget review}, say: Room 230.]
    milestones: [via: find_texts, says: 230]
