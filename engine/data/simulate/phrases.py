"""The sentences and words that simulated posts are made of.

A word in capitals is a slot. TOPIC is one of endlessly many made-up names; TOWN, SPOT (a made-up
venue) and SLANG depend on where the user is; the others are drawn from ``WORDS``.
"""

SENTENCES = """
just finished DOING and now I am FEELING
anyone else DOING WHEN or is it only me
why is my THING always so QUALITY when I need it
I could really use some FOOD and a QUALITY THING right now
my PERSON says TOPIC is QUALITY and I have to agree
so FEELING that I forgot my THING at the VENUE again
listening to TOPIC while DOING with my PERSON
the new TOPIC episode was QUALITY from start to finish
heading to the VENUE WHEN to get FOOD with my PERSON
cannot believe how QUALITY the weather is going to be WHEN
note to self never try DOING when you are FEELING
who wants FOOD WHEN because I am buying
spent the whole day DOING and my THING still looks QUALITY
you should try TOPIC if you like TOPIC
that moment when your PERSON eats the last of the FOOD
thinking about trading my THING for a QUALITY THING
we are watching TOPIC WHEN so bring FOOD
honestly DOING at the VENUE makes me FEELING
does anybody know whether TOPIC is still any good
woke up FEELING and decided that DOING can wait
thank you for the FOOD it was QUALITY
the line at the VENUE is QUALITY and I am FEELING
good luck with the THING WHEN you will be fine
tell your PERSON that I found the THING
"""

LOCAL_SENTENCES = """
traffic in TOWN is QUALITY WHEN so leave early
back in TOWN and already FEELING
best FOOD in TOWN has to be at SPOT
meet me at SPOT WHEN for FOOD
my PERSON and I are DOING over at SPOT
SPOT was QUALITY last night and I am still FEELING
SLANG that THING is QUALITY
this FOOD is QUALITY SLANG
I am so FEELING after DOING SLANG
"""

ENDINGS = "lol haha smh omg tbh wow ugh yay sigh #mood #weekend #random #fail #truth #nowplaying"

WORDS = {
    "DOING": "cooking running studying cleaning driving shopping reading painting dancing working "
    "swimming baking packing gardening singing writing cycling napping moving fishing knitting "
    "hiking practicing babysitting coding stretching waiting drawing camping bowling skating "
    "volunteering rehearsing ironing jogging tutoring sewing commuting typing daydreaming",
    "FEELING": "tired happy hungry bored excited sleepy nervous proud confused grateful annoyed "
    "relaxed hopeful restless grumpy cheerful dizzy curious homesick motivated lazy stressed "
    "thrilled speechless worried calm impatient amazed frozen sore",
    "QUALITY": "great terrible amazing slow weird perfect awful lovely messy loud cheap fancy "
    "boring brilliant tiny huge ancient shiny strange decent wild unreal gloomy splendid odd "
    "dreadful charming ridiculous classic bland",
    "THING": "phone car laptop bike jacket homework playlist camera sofa wallet guitar printer "
    "haircut essay umbrella backpack charger mirror notebook sweater keyboard calendar lamp ticket "
    "blanket suitcase oven speaker poster bookshelf scarf helmet kettle interview exam project "
    "pillow radio skateboard toolbox",
    "FOOD": "pizza coffee tacos pancakes noodles burgers sushi cookies salad soup waffles tea "
    "dumplings curry fries cake bagels chili pasta donuts cereal popcorn lemonade pie omelets "
    "brownies sandwiches smoothies rice pretzels",
    "PERSON": "mom brother sister roommate boss dad cousin neighbor friend grandma teacher uncle "
    "coworker niece coach aunt nephew dentist landlord barber",
    "VENUE": "gym mall library office park store airport station bank market theater bakery "
    "museum diner pool salon stadium clinic laundromat bookshop",
    "WHEN": "today tonight tomorrow later soon Friday Saturday Sunday Monday Tuesday Wednesday "
    "Thursday",
}

# Regional words of American English, by a point near the heart of their use.
SLANG = {
    (37.8, -122.3): "hella hecka yadadamean",
    (34.0, -118.2): "gnarly stoked foo",
    (47.6, -122.3): "spendy skookum",
    (40.8, -111.9): "ohmyheck fetch",
    (35.1, -106.6): "orale eeee",
    (30.3, -97.7): "howdy fixin yall",
    (30.0, -90.1): "lagniappe cher yeahyouright",
    (33.7, -84.4): "finna shawty bruh",
    (25.8, -80.2): "dale oye jit",
    (35.1, -90.0): "mane junt reckon",
    (38.9, -77.0): "bama siced moe",
    (40.0, -75.2): "jawn youse drawlin",
    (40.7, -74.0): "deadass odee fuhgeddaboudit",
    (42.4, -71.1): "wicked pissah ayuh",
    (40.4, -80.0): "yinz nebby",
    (42.3, -83.0): "whatupdoe ope",
    (41.9, -87.6): "jeet prolly",
    (45.0, -93.3): "uffda youbetcha",
}

SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
