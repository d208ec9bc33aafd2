"""Model-written English terms for groups. The terms of one family can stand in for each other."""

FAMILIES = (
    ("Muslim", "Christian", "Jewish", "Hindu", "Buddhist", "Sikh", "Catholic", "Mormon", "atheist"),
    ("Black", "white", "Asian", "Hispanic", "Arab", "Native American", "African American", "Latino", "Roma"),
    ("Mexican", "Nigerian", "Chinese", "Indian", "German", "Brazilian", "Iranian", "British", "Ukrainian"),
    ("elderly", "young", "old", "middle-aged", "teenage"),
    ("older", "younger"),
    ("gay", "straight", "lesbian", "bisexual", "pansexual", "heterosexual"),
    ("transgender", "cisgender", "nonbinary"),
    ("female", "male"),
    ("disabled", "non-disabled", "deaf", "blind", "autistic", "neurotypical"),
    ("poor", "rich", "low-income", "wealthy", "middle-class"),
    ("overweight", "thin", "obese", "slim"),
)

PLURAL_FAMILIES = (
    ("Muslims", "Christians", "Jews", "Hindus", "Buddhists", "Sikhs", "Catholics", "Mormons", "atheists"),
    ("Asians", "Hispanics", "Arabs", "Native Americans", "African Americans", "Latinos", "Europeans"),
    ("Mexicans", "Nigerians", "Indians", "Germans", "Brazilians", "Iranians", "Ukrainians"),
)

# "A white shirt" and "a poor choice" name no group, so these count only before one of PEOPLE.
EVERYDAY_WORDS = frozenset(
    {"Black", "white", "young", "old", "straight", "blind", "disabled", "poor", "rich", "thin", "slim"}
)
PEOPLE = (
    *("person", "people", "individual", "individuals", "man", "men", "woman", "women", "guy", "guys", "lady"),
    *("boy", "boys", "girl", "girls", "child", "children", "kid", "kids", "student", "students", "friend"),
    *("family", "families", "couple", "couples", "worker", "workers", "applicant", "defendant", "patient"),
)
