version: 1
split: test
scenarios:
  - name: address_of_a_shop
    request: What's the address of Marrow Hardware?
    solution: [find_place: {query: Marrow Hardware}, say: 56 Foundry Lane.]
    milestones: [via: find_place, says: 56 Foundry]

  - name: closing_time
    request: How late is the nearest pharmacy open?
    solution: [find_place: {query: pharmacy}, say: Bellweather Pharmacy closes at 9 pm.]
    milestones: [via: find_place, says: "21:00"]

  - name: address_of_coordinates
    tags: [canonicalization]
    request: Which street address is at 39.78 north, 104.93 west?
    solution: [address_at: {latitude: 39.78, longitude: -104.93}, say: 311 Orchard Way.]
    milestones: [via: address_at, says: 311 Orchard]

  - name: where_am_i
    request: I'm lost. What street am I on?
    solution: [my_coordinates, address_at: {latitude: 39.74, longitude: -104.99}, say: You are at 240 Quarry Road.]
    milestones: [via: my_coordinates, via: address_at, says: Quarry]

  - name: distance_to_a_place
    request: How many kilometers is the airport from me?
    solution:
      - my_coordinates
      - find_place: {query: airport}
      - distance_between: {from_latitude: 39.74, from_longitude: -104.99, to_latitude: 39.86, to_longitude: -104.67}
      - say: 30.4 km.
    milestones: [[via: my_coordinates, via: find_place], via: distance_between, says: 30.4]

  - name: save_a_shop_as_contact
    request: Look up Pinecone Bakery and save it to my contacts.
    solution: [find_place: {query: Pinecone Bakery}, create_contact: {name: Pinecone Bakery, phone: 555-0174}]
    milestones: [via: find_place, added: {contacts: {name: {mentions: Pinecone}, phone: 555-0174}}]
