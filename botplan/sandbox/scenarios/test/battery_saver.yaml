version: 1
split: test
tags: [state_dependency]
world: {settings: {battery_saver: true}}
scenarios:
  - name: saver_named_first
    request: I'm charging now. Turn battery saver off and then cellular on.
    solution: [switch_battery_saver: {enabled: false}, switch_cellular: {enabled: true}]
    milestones: [state: {settings: {battery_saver: false}}, state: {settings: {cellular: true}}]

  - name: saver_blocks_wifi
    request: Get my Wi-Fi back on.
    solution: [switch_battery_saver: {enabled: false}, switch_wifi: {enabled: true}]
    milestones: [needs: {battery_saver: false}, state: {settings: {wifi: true}}]

  - name: saver_blocks_a_text
    request: Text 555-0131 "Stuck on the highway", whatever it takes.
    solution:
      - switch_battery_saver: {enabled: false}
      - switch_cellular: {enabled: true}
      - send_text: {phone: 555-0131, text: Stuck on the highway}
    milestones:
      - needs: {battery_saver: false}
      - needs: {cellular: true}
      - added: {messages: {phone: 555-0131, text: {mentions: highway}}}

  - name: saver_blocks_an_address
    request: What's the address at latitude 39.69, longitude -105.04?
    solution:
      - switch_battery_saver: {enabled: false}
      - switch_wifi: {enabled: true}
      - address_at: {latitude: 39.69, longitude: -105.04}
      - say: 56 Foundry Lane.
    milestones: [needs: {battery_saver: false}, needs: {wifi: true}, via: address_at, says: Foundry]

  - name: text_before_the_saver
    world: {settings: {battery_saver: false}}
    request: Put the phone in battery saver, and let 555-0166 know that my battery is dying.
    tools: [switch_cellular]
    solution: [send_text: {phone: 555-0166, text: My battery is dying.}, switch_battery_saver: {enabled: true}]
    milestones:
      - - added: {messages: {phone: 555-0166, text: {mentions: battery}}}
        - state: {settings: {battery_saver: true}}

  - name: saver_leaves_everything_off
    request: End battery saver and make sure that Wi-Fi, cellular and location all work again.
    solution:
      - switch_battery_saver: {enabled: false}
      - switch_wifi: {enabled: true}
      - switch_cellular: {enabled: true}
      - switch_location: {enabled: true}
    milestones:
      - state: {settings: {battery_saver: false}}
      - - state: {settings: {wifi: true}}
        - state: {settings: {cellular: true}}
        - state: {settings: {location: true}}
