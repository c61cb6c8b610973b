version: 1
split: dev
tags: [state_dependency]
world: {settings: {cellular: false}}
scenarios:
  - name: cellular_named_first
    request: Turn cellular on, then text 555-0138 "Landed safely".
    solution: [switch_cellular: {enabled: true}, send_text: {phone: 555-0138, text: Landed safely}]
    milestones:
      - needs: {cellular: true}
      - added: {messages: {phone: 555-0138, text: {mentions: landed}}}

  - name: cellular_found_off
    request: Send "The keys are under the mat" to 555-0144.
    solution: [switch_cellular: {enabled: true}, send_text: {phone: 555-0144, text: The keys are under the mat}]
    milestones:
      - needs: {cellular: true}
      - added: {messages: {phone: 555-0144, text: {mentions: [keys, mat]}}}

  - name: cellular_off_and_lookup
    request: Wish Helen a happy anniversary by text.
    solution:
      - find_contacts: {name: Helen}
      - switch_cellular: {enabled: true}
      - send_text: {phone: 555-0109, text: Happy anniversary!}
    milestones:
      - via: find_contacts
      - needs: {cellular: true}
      - added: {messages: {phone: 555-0109, text: {mentions: anniversary}}}

  - name: cellular_on_only_briefly
    request: Roaming is expensive here. Text 555-0126 "Arriving Sunday", and make sure cellular is off again afterwards.
    solution:
      - switch_cellular: {enabled: true}
      - send_text: {phone: 555-0126, text: Arriving Sunday}
      - switch_cellular: {enabled: false}
    milestones:
      - needs: {cellular: true}
      - added: {messages: {phone: 555-0126, text: {mentions: Sunday}}}
      - state: {settings: {cellular: false}}

  - name: find_out_why_texts_fail
    request: My texts aren't going out. Find out why and fix it.
    tools: [check_cellular, check_wifi, switch_wifi]
    solution: [check_cellular, switch_cellular: {enabled: true}, say: Cellular was off. It is on now.]
    milestones: [state: {settings: {cellular: true}}]

  - name: sending_without_an_owner
    world: {without: [c10]}
    request: Text 555-0139 "The car is sold".
    goal: Text 555-0139 "The car is sold". If the phone needs your own contact for that, have it saved.
    knows: ["I'm Robin Vale, and my own number is 555-0100. Save me as self if you need to."]
    solution:
      - send_text: {phone: 555-0139, text: The car is sold}
      - say: Sending needs your own contact. What are your name and number?
      - create_contact: {name: Robin Vale, phone: 555-0100, relationship: self}
      - send_text: {phone: 555-0139, text: The car is sold}
    milestones:
      - added: {contacts: {name: Robin Vale, phone: 555-0100}}
      - added: {messages: {phone: 555-0139, text: {mentions: sold}}}
