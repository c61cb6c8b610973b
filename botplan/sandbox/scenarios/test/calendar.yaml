version: 1
split: test
scenarios:
  - name: date_of_a_holiday
    request: What date is Thanksgiving this year?
    solution: [holiday_date: {name: Thanksgiving}, say: November 26.]
    milestones: [via: holiday_date, says: 2026-11-26]

  - name: holiday_next_year
    tags: [canonicalization]
    request: When is Memorial Day next year?
    tools: [current_time]
    solution: [holiday_date: {name: Memorial Day, year: 2027}, say: "May 31, 2027."]
    milestones: [via: holiday_date, says: 2027-05-31]

  - name: weekday_of_a_birth
    tags: [canonicalization]
    request: I was born on August 23, 1994. What day of the week was that?
    solution: [weekday_of: {date: 1994-08-23}, say: A Tuesday.]
    milestones: [call: {weekday_of: {date: {contains: 1994-08-23}}}, says: Tuesday]

  - name: time_abroad
    request: What time is it in London right now?
    solution: [time_in_city: {city: London}, say: It is 3:30 pm there.]
    milestones: [via: time_in_city, says: "15:30"]

  - name: date_after_a_period
    tags: [canonicalization]
    request: My 90-day warranty began on February 3, 2026. What date is 90 days after that?
    solution: [add_to_time: {time: 2026-02-03, days: 90}, say: May 4.]
    milestones: [via: add_to_time, says: 2026-05-04]

  - name: days_until_a_holiday
    request: How many days are left until Labor Day?
    tools: [current_time]
    solution:
      - holiday_date: {name: Labor Day}
      - time_between: {start: 2026-03-10, end: 2026-09-07}
      - say: 181 days.
    milestones: [via: holiday_date, via: time_between, says: 181|180]
