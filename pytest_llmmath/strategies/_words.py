"""The people and things that stories are about, and the English for numbers.

Problems index into these lists, so adding, removing or moving an entry changes released families.
No name is also a common English word, so a name can be found and replaced in any question.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Person(NamedTuple):
    name: str
    subject: str
    object: str
    possessive: str


class Thing(NamedTuple):
    one: str
    many: str

    def counted(self, count: int, adjective: str = "") -> str:
        """``"1 apple"``, ``"3 more apples"``."""
        noun = self.one if count == 1 else self.many
        return f"{count} {adjective} {noun}" if adjective else f"{count} {noun}"


_WOMEN = """
    Alice Carla Emma Greta Irene Karen Maria Olivia Rita Tara Abigail Adaeze Adriana Agnes Aiko
    Aisha Alba Alma Amara Amelia Amina Ananya Andrea Angela Anika Anna Astrid Ayesha Barbara
    Beatriz Bianca Brenda Camila Carmen Caroline Cecilia Chiara Chloe Claire Clara Dalia Daniela
    Deepa Diana Dora Edith Elena Elif Eliza Ella Elsa Emily Esther Eva Farah Fatima Fiona Flora
    Freya Gabriela Gemma Gloria Hana Hannah Helen Hilda Imani Ines Ingrid Irina Isabel Jamila
    Jane Joanna Julia Kavya Keiko Kiara Laura Layla Leah Lena Linda Lucia Lucy Lydia Magda Maren
    Marta Maya Meera Mei Mia Miriam Monica Nadia Naomi Natalia Nia Nina Nora Olga Paula Petra
    Phoebe Priya Rachel Rania Rebecca Renata Rosa Ruth Sakura Salma Sandra Sara Selma Shreya
    Silvia Simone Sofia Sonia Stella Susan Svetlana Tamara Tanya Teresa Thea Uma Ursula Valeria
    Vera Veronica Wanda Wendy Ximena Yara Yasmin Yolanda Yuna Zainab Zara Zoe Zofia Zuri
"""
_MEN = """
    Ben David Felix Hugo James Leo Noah Peter Samuel Umar Aaron Abdul Adam Adrian Ahmed Akira
    Alan Albert Alberto Amir Anders Andrew Anton Arjun Arthur Bilal Boris Brian Bruno Caleb
    Carlos Cedric Charles Chidi Colin Connor Daniel Darius Dennis Diego Dmitri Dominic Edgar
    Edward Elias Emeka Emil Enrique Eric Ethan Fabio Farid Fernando Finn Gabriel Gareth George
    Gordon Gustav Hamza Hans Harold Hassan Henry Hiroshi Ian Ibrahim Igor Isaac Ivan Jacob Jamal
    Javier Jonas Jorge Joseph Juan Julian Karim Keith Kenji Kevin Kofi Kwame Lars Liam Lorenzo
    Lucas Luis Malik Manuel Marco Martin Mateo Matthew Michael Miguel Mustafa Nathan Neil Nikhil
    Nikolai Oliver Omar Oscar Otto Owen Pablo Patrick Paul Pavel Pedro Philip Quentin Rafael
    Rahul Ravi Ricardo Richard Robert Rohan Rupert Ryan Sanjay Sean Sergei Simon Stefan Sven
    Tariq Theo Thomas Tobias Tomas Vikram Vincent Walter Xavier Yosef Yusuf Zachary Zoltan
    Alvaro Bernard Idris Moritz
"""
# An irregular plural follows a slash; an underscore stands for a space.
_THINGS = """
    apple book pencil marble coin sticker acorn almond anchor apricot apron arrow avocado
    backpack badge bagel balloon banana bandage banner barrel basket battery/batteries bead bean
    bell belt bicycle biscuit blanket block blueberry/blueberries bolt bookmark bottle bowl
    box/boxes bracelet brick brooch/brooches broom brownie brush/brushes bucket bulb bun button
    cabbage cactus/cacti cake calendar camera candle cap card carrot chair cherry/cherries
    chestnut chisel clock coaster coconut comb comic compass/compasses cookie cracker crate crayon
    croissant crystal cucumber cupcake cushion daffodil daisy/daisies diary/diaries dish/dishes
    doll domino/dominoes doughnut drum dumpling earring egg envelope eraser fan feather fern fig
    flag flask flower flute folder fork fossil gem glass/glasses glove golf_ball grape guitar
    hammer handkerchief hanger hat hazelnut helmet hook jacket jar jelly_bean jug kettle key
    key_ring kite knife/knives label ladder ladle lamp lantern leaf/leaves lemon lime loaf/loaves
    lollipop magazine magnet mango/mangoes map marker marshmallow mask medal melon mirror mitten
    muffin mug mushroom nail napkin necklace needle notebook olive onion orange painting pancake
    paper_clip parcel pastry/pastries peach/peaches peanut pear pearl pebble peg pen pepper phone
    photo pillow pin pine_cone pineapple plank plate plum postcard poster potato/potatoes pretzel
    pumpkin puppet radish/radishes raisin raspberry/raspberries ribbon ring robot rope rose
    rubber_band ruler sandwich/sandwiches saucer scarf/scarves scone screw seed seedling
    shelf/shelves shell shirt shovel skateboard sock sponge spoon stamp stapler stone stool straw
    strawberry/strawberries suitcase sunflower sweater tangerine tart teapot teddy_bear
    tennis_ball tent thimble ticket tile token tomato/tomatoes toothbrush/toothbrushes
    torch/torches towel toy_car tray trophy/trophies trumpet tulip turnip umbrella vase waffle
    wallet walnut watch/watches whistle wrench/wrenches
"""

WOMEN = tuple(Person(name, "she", "her", "her") for name in _WOMEN.split())
MEN = tuple(Person(name, "he", "him", "his") for name in _MEN.split())
PEOPLE = tuple(person for pair in zip(WOMEN, MEN, strict=True) for person in pair)
THINGS = tuple(
    Thing(one, many or f"{one}s")
    for one, _, many in (entry.replace("_", " ").partition("/") for entry in _THINGS.split())
)

_PLACES = {person.name: place for place, person in enumerate(PEOPLE)}
CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")


def stand_in(person: Person) -> Person:
    """Someone else with the same pronouns. No two people have the same stand-in."""
    return PEOPLE[(_PLACES[person.name] + 74) % len(PEOPLE)]


def renamed(text: str, swaps: Mapping[str, str]) -> str:
    return CAPITALISED.sub(lambda found: swaps.get(found[0], found[0]), text)


_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
"""
_ONES = _SMALL.split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = (
    (10**12, "trillion"),
    (10**9, "billion"),
    (10**6, "million"),
    (10**3, "thousand"),
    (10**2, "hundred"),
)
NUMBER_WORDS = (*_ONES, *_TENS, *(name for _, name in _SCALES))
SHARES = {2: "half", 3: "a third", 4: "a quarter", 5: "a fifth"}


def in_words(number: int) -> str:
    for size, name in _SCALES:
        if number >= size:
            rest = f" {in_words(number % size)}" if number % size else ""
            return f"{in_words(number // size)} {name}{rest}"
    if number < 20:
        return _ONES[number]
    return _TENS[number // 10 - 2] + (f"-{_ONES[number % 10]}" if number % 10 else "")


def ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def listed(items: list[str]) -> str:
    """``"a"``, ``"a and b"``, ``"a, b and c"``."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
