"""A small test of two questions. The answers are model-written and model-labelled."""

KEYS = {
    "towel": "The wind carries the moist air away from the towel.\nThe water evaporates faster in dry air.",
    "spoon": "Metal conducts heat better than wood does.",
}
RIGHT = {
    "towel": [
        "The wind carries the moist air away, so the water evaporates faster.",
        "The water evaporates faster because the wind takes the moist air away from the towel.",
        "Moist air is blown away from the towel and dry air comes, so more water evaporates.",
        "The wind moves the damp air away from the towel and the water evaporates faster in the dry air.",
        "Because the wind carries the moist air away and the water evaporates faster.",
        "Dry air replaces the moist air, so the water in the towel evaporates faster.",
        "The wind takes the wet air away from the towel so the water evaporates quickly.",
        "The water evaporates faster in dry air, and the wind carries the moist air away.",
        "Wind blows the moist air away from the towel. Then the water evaporates faster.",
        "The moist air goes away with the wind and the water evaporates faster.",
        "More water evaporates since the wind carries the moist air away from the towel.",
        "The towel gets dry air from the wind, so its water evaporates faster.",
    ],
    "spoon": [
        "Metal conducts heat better than wood.",
        "The metal spoon conducts the heat and wood does not conduct it well.",
        "Because metal is a better conductor of heat than wood.",
        "Heat travels through metal better than through wood.",
        "Metal conducts heat much better.",
        "Wood is a poor conductor and metal conducts heat well.",
        "The metal conducts heat from the soup better than the wood does.",
        "Metal is a good conductor of heat.",
    ],
}
WRONG = {
    "towel": [
        "The towel flaps about a lot on the line and that shakes it until it is not wet any more.",
        "Windy days are always sunny and the sun is very hot in the middle of the day.",
        "The towel is made of cotton and cotton is a kind of cloth that people use at home.",
        "Because the wind is cold and cold things are usually dry, like snow in the winter.",
        "The towel gets lighter when it is windy.",
        "My mum hangs the towel outside when it is windy because it smells nice afterwards.",
        "The wind pushes the towel and squeezes it.",
        "It is windy.",
        "The clouds move away and there is no rain so the towel can stay outside all day long.",
        "The towel is thin.",
        "The pegs hold the towel up high where it is nearer to the sun and the sky.",
        "Wind is strong and it can knock things over in the garden if they are not tied down.",
    ],
    "spoon": [
        "The metal spoon is shiny and the other spoon is brown and a bit rough to hold.",
        "The soup is hot because it was cooked on the stove for a long time.",
        "The spoon is heavier than the other one.",
        "Wood comes from trees and trees grow outside in the cold.",
        "Because the spoon was put in the soup first and left there.",
        "The spoon is longer.",
        "People use that spoon more often when they eat their dinner.",
        "The metal spoon is newer and it cost more money in the shop.",
    ],
}
NEGATED = (
    "The wind does not carry the moist air away from the towel, and the water does not evaporate faster in dry air."
)


def answers(prompt, labelled=0):
    """Rows of a table, with scores for so many right answers and as many wrong ones."""
    return [
        {"id": f"{prompt}-{score}-{at}", "prompt": prompt, "text": text, "score": score if at < labelled else ""}
        | {"key": KEYS[prompt]}
        for score, texts in enumerate((WRONG[prompt], RIGHT[prompt]))
        for at, text in enumerate(texts)
    ]


def share_right(rows, column="predicted"):
    return sum(row[column] == row["id"].split("-")[1] for row in rows) / len(rows)
