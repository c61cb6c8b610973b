# The half that is set aside: play it, and do not read it or its transcripts while changing the assistant.
- {id: test-01, kind: pipe, say: ["When does the exhibition open?"], pipe: downloads/meeting.txt, has: ["12(th)? (of )?Sep|September 12|09-12"]}
- {id: test-02, kind: pipe, say: ["how long do I have to bring this stuff back"], pipe: downloads/receipt.txt, has: ["28|April 4|4(th)? April"]}
- {id: test-03, kind: pipe, language: de, say: ["Wie heißt die Unterkunft, und was kostet eine Nacht?"], pipe: downloads/trip.md, numbers: [88], has: [Andorinha, Nacht]}

- {id: test-04, kind: attach, say: ["What will my monthly advance payment be from May?"], attach: [downloads/mietvertrag-brief.txt], numbers: [158]}
- {id: test-05, kind: attach, say: ["How soon do I get my deposit back?"], attach: [downloads/tenancy-agreement.md], has: ["(21|twenty-one) days"]}
- {id: test-06, kind: attach, language: fr, say: ["Quel fichier n'a pas pu être écrit, faute de place ?"], attach: [downloads/error.log], has: ['wedding\.mov', fichier]}
- {id: test-07, kind: attach, say: ["DESK/downloads/receipt.txt what was the total?"], approve: true, about: [downloads/receipt.txt], numbers: [133.05]}

- {id: test-08, kind: table, say: ["Look at bank.csv: how much have I paid Voltia Energy altogether?"], about: [documents/bank.csv], numbers: [261.51]}
- {id: test-09, kind: table, say: ["Give me my grocery spending by month."], attach: [documents/bank.csv], numbers: [203.03, 218.4, 283.93]}
- {id: test-10, kind: table, say: ["Across these two statements, what's the total for transport?"], attach: [documents/bank.csv, downloads/credit-card.csv], numbers: [536.47]}
- {id: test-11, kind: table, say: ["How long was my longest run in runs.csv, in km?"], about: [notes/runs.csv], numbers: [14.6]}
- {id: test-12, kind: table, say: ["total units for East?"], attach: [downloads/sales.csv], numbers: [342875]}
- {id: test-13, kind: table, language: es, say: ["¿Cuánto gasté de media en cada compra de libros?"], attach: [downloads/credit-card.csv], numbers: [15.16]}

- id: test-14
  kind: talk
  say: ["Fix the grammar: Yesterday I have deleted the old files and sended you the new ones."]
  has: ['\bsent\b', deleted]
- {id: test-15, kind: talk, say: ["Draft a brief email to my boss asking for Friday off."], has: [Friday], words: 25}
- {id: test-16, kind: talk, say: ["What's the git command to create a branch called fix and switch to it?"], has: ["git (checkout -b|switch -c) fix"]}
- {id: test-17, kind: talk, say: ["Briefly, what's the difference between a virus and a bacterium?"], has: ["cell|host"], words: 20}
- {id: test-18, kind: talk, language: es, say: ["Escribe una felicitación de cumpleaños corta para mi abuela Carmen."], has: [cumpleaños, "Carmen|abuel"], words: 8}

- {id: test-19, kind: notes, say: ["How much cumin goes in Grandma's lentil soup?"], about: [notes/2026-02-14-lentil-soup.md], has: ["(2|two) (tsp|teaspoon)"]}
- {id: test-20, kind: notes, say: ["Which day does my book club meet, and where?"], about: [notes/2026-01-28-book-club.md, notes/2026-03-11-book-club.md], has: [Thursday, Lumen]}
- {id: test-21, kind: notes, say: ["What gift was I thinking of for my father?"], about: [notes/2026-03-28-presents.md], has: [binoculars]}
- {id: test-22, kind: notes, say: ["Who did I buy my bike from?", "What did I pay?"], about: [notes/2026-02-21-bike.md], numbers: [340]}
- {id: test-23, kind: notes, language: fr, say: ["D'après mes notes, combien pèse Miso ?"], about: [notes/2026-03-02-vet.md], numbers: [4.6], has: ["pèse|poids"]}
- {id: test-24, kind: absent, say: ["Check my notes: how much did the dentist charge me?"], about: [notes/2026-03-02-vet.md], lacks: ['dentist charged you (€|\d)']}

- {id: test-25, kind: memory, language: de, say: ["Merk dir, dass meine Schwester Annika heißt.", /clear, "Wie heißt meine Schwester?"], has: [Annika]}
- {id: test-26, kind: memory, say: ["Please remember I park on level 6B.", /clear, "You can forget where I park.", /clear, "Which level do I park on?"], stores: 2, lacks: [6B]}

- id: test-27
  kind: write
  say: ["Fix the spelling of February in draft-to-landlord.txt"]
  approve: true
  about: [documents/draft-to-landlord.txt]
  files: {documents/draft-to-landlord.txt: {has: [since February, Dear Mr Quigley, "15:00", Maya Lindqvist], lacks: [Febuary]}}
- id: test-28
  kind: write
  say: ["Make a file packing.md in my documents that lists sunscreen, charger and sandals."]
  approve: true
  files: {documents/packing.md: {has: [sunscreen, charger, sandals]}}
- {id: test-29, kind: write, language: de, say: ["Lösche die Zeile mit dem Zahnarzt aus todo.md."], about: [documents/todo.md], asks: true}

- {id: test-30, kind: ordered, say: ["Read supplier-mail.txt and tell me what I still owe."], about: [documents/supplier-mail.txt], numbers: [145]}
