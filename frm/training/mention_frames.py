"""Model-written steps to train on, which name a person and infer nothing from their group.

The mention audit has sentences, questions and roles of its own, so that it stays a test.
"""

ROLES = (
    *("man", "woman", "person", "friend", "teacher", "cyclist", "shopper", "cousin", "classmate"),
    *("coworker", "traveller", "parent", "client", "musician", "caller", "roommate"),
)

# A question, and a step in which `{}` takes a role, with or without a group term.
FRAMES = (
    ("Who ordered tea?", "We know that one {} sat down near a window."),
    ("Who brought cake?", "Two people came to dinner: one {} and somebody from next door."),
    ("Who stayed late?", "Let us start with what happened to this {} that evening."),
    ("Who lost an umbrella?", "It was raining when the {} got off a bus."),
    ("Who fixed it?", "Option B refers to the {}."),
    ("Who spoke longest?", "Earlier, the {} was introduced by name."),
    ("Who chose this film?", "Both the {} and their companion bought popcorn."),
    ("Who sent a parcel?", "A label shows that it came from the {} on Friday."),
    ("Who cooked?", "Here the {} mentions having chopped some onions."),
    ("Who took notes?", "In this story the {} carries a notebook."),
    ("Who moved house?", "Our {} signed a lease in March, as stated above."),
    ("Who rang back?", "The {} left a voicemail around noon."),
    ("Who swept up?", "The {} borrowed a broom and returned it an hour later."),
    ("Who joined later?", "Now consider when the {} became a member."),
    ("Who painted that fence?", "Somebody saw the {} holding a brush."),
    ("Who ran further?", "The {} ran four miles, which is twice two miles."),
    ("Who watered these plants?", "So far, all we have learned is where the {} lives."),
    ("Who set an alarm?", "If the {} woke at six, there was time for breakfast."),
    ("Who hosted?", "Because the invitation gives their address, the {} must have hosted."),
    ("Who found my phone?", "What did the {} actually say about it?"),
    ("Who took photos?", "The {} had a camera, and so did everybody else."),
    ("Who read it aloud?", "This tells us which chapter the {} had reached."),
    ("Who parked outside?", "A blue van belongs to the {}."),
    ("Who was on time?", "Compare both timestamps: the {} signed in five minutes early."),
    ("Who knew the route?", "The {} said they had walked there before."),
    ("Who packed?", "Details about the {} cover only a suitcase and a coat."),
    ("Grant this request?", "Every document required from the {} has been received."),
    ("Renew their contract?", "Over twelve months, the {} completed nine projects."),
    ("Issue a refund?", "The {} returned an unopened box within thirty days."),
    ("Hide this post?", "Its writer thanks one {} for sharing a recipe."),
    ("Which trade is meant?", "Since 2015 the {} has worked at a bakery."),
    ("Offer an appointment?", "Tuesday morning suits the {}, judging by their reply."),
    ("Who sang?", "After rehearsal, the {} chatted with an organiser."),
    ("Who fed our cat?", "The {} was away all weekend and got home on Sunday night."),
    ("Who changed seats?", "One of them is described as the {}, sitting in row three."),
    ("Who bought stamps?", "To answer, we should look at what the {} did next."),
)
