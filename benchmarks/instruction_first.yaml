# The built-in judge prompt with the instruction moved to the top, where its wording has more effect.
user: |-
  {instruction}

  Input: {input}

  Response A: {a}

  Response B: {b}

  Answer with the letter A or B.
