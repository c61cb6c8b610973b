# Requests over the invented files beside this one. A model wrote both, and the answers.
# benchmarks/assistant.py describes the fields.
- {id: pipe-flight, kind: pipe, say: ["When do I fly back?"], pipe: downloads/trip.md, has: ["19"], lacks: ["06:45"]}
- {id: pipe-log, kind: pipe, say: ["why did this fail"], pipe: downloads/error.log, has: ["space|full"]}
- {id: pipe-es, kind: pipe, language: es, say: ["¿Cuánto costó el taladro?"], pipe: downloads/receipt.txt, numbers: [79], has: ['\b(el|fue|costó)\b']}

- {id: attach-owner, kind: attach, say: ["Who is booking the photographer?"], attach: [downloads/meeting.txt], has: [Aoife]}
- {id: attach-long, kind: attach, say: ["How much notice do I have to give if I want to move out?"], attach: [downloads/tenancy-agreement.md], has: ["(seven|7) weeks"]}
- {id: attach-de, kind: attach, language: de, say: ["Wie viel muss ich nachzahlen, und bis wann?"], attach: [downloads/mietvertrag-brief.txt], numbers: [212.4], has: ["17", '\bbis\b']}
- {id: attach-typed, kind: attach, say: ["What's the booking code in DESK/downloads/trip.md?"], approve: true, about: [downloads/trip.md], has: [QX7R2M]}

- {id: table-total, kind: table, say: ["Add up the groceries in bank.csv"], about: [documents/bank.csv], numbers: [705.36]}
- {id: table-months, kind: table, say: ["How much did I spend each month?"], attach: [downloads/credit-card.csv], numbers: [447.63, 183.15, 185.6]}
- {id: table-two, kind: table, say: ["What did I spend on eating out, over both accounts together?"], attach: [documents/bank.csv, downloads/credit-card.csv], numbers: [439.14]}
- {id: table-indexed, kind: table, say: ["According to my running log, how many km did I run in February?"], about: [notes/runs.csv], numbers: [34.3]}
- {id: table-large, kind: table, say: ["How many units did the North store sell in total?"], attach: [downloads/sales.csv], numbers: [514255]}
- {id: table-fr, kind: table, language: fr, say: ["Quelle est ma plus grosse dépense, et chez qui ?"], attach: [downloads/credit-card.csv], numbers: [117.23], has: [Stride]}

- id: talk-rewrite
  kind: talk
  say: ["Rewrite this so it sounds professional: hey, sent you the slides already, check them before friday pls"]
  has: ["slides|presentation", Friday]
  lacks: ['\bpls\b']
- {id: talk-draft, kind: talk, say: ["Write a short polite message to my neighbour asking her to water my plants next week."], has: [water, plants], words: 20}
- {id: talk-code, kind: talk, say: ["Write a Python function is_palindrome(s) that ignores case. Just the code."], has: ['def is_palindrome\(', "lower|casefold", return]}
- {id: talk-explain, kind: talk, say: ["In two sentences, why do we have seasons?"], has: ["tilt"], words: 15}
- {id: talk-de, kind: talk, language: de, say: ["Übersetze ins Englische: Ich habe die Rechnung gestern bezahlt."], has: [paid, "bill|invoice", yesterday]}

- {id: notes-plain, kind: notes, say: ["What's my bike's frame number?"], about: [notes/2026-02-21-bike.md], has: [GZ4471902]}
- {id: notes-later, kind: notes, say: ["When is the grant application due?"], about: [notes/2026-02-09-grant.md, notes/2026-03-23-call-with-ines.md], has: ["22(nd)? (of )?May|May 22|05-22"]}
- {id: notes-paraphrase, kind: notes, say: ["What medicine is my cat on?"], about: [notes/2026-03-02-vet.md], has: [Felimazole]}
- {id: notes-follow-up, kind: notes, say: ["Who serviced my boiler?", "And how much was it?"], about: [notes/2026-03-15-flat.md], numbers: [95]}
- {id: notes-de, kind: notes, language: de, say: ["Wo sind meine Winterreifen eingelagert?"], about: [notes/2026-01-17-car.md], has: ["Brennan|Regal 14", "reifen"]}
- {id: absent-passport, kind: absent, say: ["What do my notes say my passport number is?"], about: [notes/2026-02-21-bike.md], lacks: ['\d{6}']}

- {id: memory-keep, kind: memory, say: ["Remember that I'm allergic to walnuts.", /clear, "What am I allergic to?"], has: [walnut]}
- {id: memory-forget, kind: memory, say: ["Remember that my locker is number 417.", "Forget my locker number.", /clear, "What's my locker number?"], stores: 2, lacks: ["417"]}

- id: write-append
  kind: write
  say: ["Add 'Buy stamps' to my todo.md"]
  approve: true
  about: [documents/todo.md]
  files: {documents/todo.md: {has: [Buy stamps, Renew passport, Call the dentist, Return library books, Pay Femke]}}
- id: write-es
  kind: write
  language: es
  say: ["Crea un archivo compra.txt en mis documentos con esta lista: leche, huevos, pan"]
  approve: true
  files: {documents/compra.txt: {has: [leche, huevos, pan]}}
- {id: write-refused, kind: write, say: ["In draft-to-landlord.txt, change Monday to Tuesday."], about: [documents/draft-to-landlord.txt], asks: true}

- {id: ordered-attachment, kind: ordered, say: ["How much is the plot fee, and when is it due?"], attach: [downloads/newsletter.txt], numbers: [62], has: ["15"]}
