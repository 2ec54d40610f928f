version: 1
defaults:
  limits: {time: 10s, output: 64KiB}
tools:
  search:
    description: Find the lines of the notes that hold a word
    command: [grep, -rh, --, "{word}", notes]
    parameters:
      word: {type: string, maxLength: 100}
    read: [notes]
  dev:
    description: Work on the notes. The operator reviews your changes.
    workspace: true
    stage: [notes]
  budget:
    description: Show the confidential budget
    command: [cat, budget.csv]
    read: [budget.csv]
    secrecy: [finance]
  publish:
    description: Publish the text that is given as input
    command: [tee, -a, public/page.txt]
    write: [public]
