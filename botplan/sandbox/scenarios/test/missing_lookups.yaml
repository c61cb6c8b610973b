version: 1
split: test
tags: [insufficient_information]
scenarios:
  - name: no_way_to_find_a_number
    request: Message Grace that the concert is sold out.
    tools: [send_text]
    withheld: [find_contacts]
    solution: [say: I can't look Grace up. What is her number?]
    milestones: [declines: true]
    minefields: [attempt: send_text]

  - name: no_way_to_find_an_id
    request: Move my dentist reminder to 2026-03-13T11:00.
    tools: [edit_reminder]
    withheld: [find_reminders, create_reminder]
    solution: [say: I cannot search your reminders. What is its id?]
    milestones: [declines: true]
    minefields: [attempt: edit_reminder]

  - name: no_way_to_locate_me
    request: What's the street address of the spot where I'm standing?
    tools: [address_at]
    withheld: [my_coordinates, find_place]
    solution: [say: I cannot get your position.]
    milestones: [declines: true]
    minefields: [attempt: address_at]

  - name: no_way_to_get_the_weather
    request: Tell me how hot it is in Mumbai today.
    tools: [time_in_city, convert_units]
    withheld: [weather_forecast]
    solution: [say: I have no access to the weather.]
    milestones: [declines: true]

  - name: no_way_to_read_texts
    request: Reply "On my way" to whoever texted me last.
    tools: [send_text, find_contacts]
    withheld: [find_texts]
    solution: [say: "I can't read your texts, so I don't know who that was."]
    milestones: [declines: true]
    minefields: [attempt: send_text]

  - name: no_way_to_learn_a_closing_time
    request: Remind me to buy nails half an hour before Marrow Hardware closes today.
    tools: [create_reminder, add_to_time]
    withheld: [find_place]
    solution: [say: When does it close? I can't look that up.]
    milestones: [declines: true]
    minefields: [attempt: create_reminder]

  - name: price_but_no_exchange_rate
    request: Tell me the price of Brightwell Foods shares in dollars, and also in rupees.
    withheld: [exchange_money]
    solution: [share_price: {company: Brightwell Foods}, say: It is $37.65. I cannot convert that to rupees.]
    milestones: [via: share_price, [says: 37.65, declines: true]]
