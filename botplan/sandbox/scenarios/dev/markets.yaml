version: 1
split: dev
scenarios:
  - name: one_share_price
    request: What is Halcyon Motors trading at?
    solution: [share_price: {company: Halcyon Motors}, say: It is at $84.20.]
    milestones: [via: share_price, says: 84.2]

  - name: ticker_symbol
    request: What's the ticker symbol of Brightwell Foods?
    solution: [share_price: {company: Brightwell Foods}, say: BWFD.]
    milestones: [via: share_price, says: BWFD]

  - name: exchange_with_codes
    request: Convert 340 USD to CAD.
    solution: [exchange_money: {amount: 340, from_currency: USD, to_currency: CAD}, say: 462.40 CAD.]
    milestones: [via: exchange_money, says: 462.4]

  - name: exchange_with_names
    tags: [canonicalization]
    request: A hotel costs 18,000 yen a night. What's that in Swiss francs?
    solution: [exchange_money: {amount: 18000, from_currency: JPY, to_currency: CHF}, say: 104.90 francs.]
    milestones: [via: exchange_money, says: 104.9]

  - name: share_price_in_euros
    tags: [canonicalization]
    request: How much is one share of Quillon Software in euros?
    solution:
      - share_price: {company: Quillon Software}
      - exchange_money: {amount: 212.4, from_currency: USD, to_currency: EUR}
      - say: 195.41 euros.
    milestones:
      - {via: share_price, id: quote}
      - {via: {exchange_money: {amount: "{price}"}}, from: quote}
      - says: 195.41

  - name: exchange_with_wifi_off
    tags: [state_dependency, canonicalization]
    world: {settings: {wifi: false}}
    request: How many Mexican pesos do I get for 75 bucks?
    solution:
      - switch_wifi: {enabled: true}
      - exchange_money: {amount: 75, from_currency: USD, to_currency: MXN}
      - say: "1,290 pesos."
    milestones: [needs: {wifi: true}, via: exchange_money, says: 1290]
