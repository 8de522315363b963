"""Units of measure, and the other words that follow an amount."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    size: Fraction
    dimension: frozenset[tuple[str, int]]


# Each line is a dimension, then its units, each with its size and its spellings. Temperature
# scales and currencies are dimensions of their own, because no factor converts them.
_TABLE = """
length: 1 m meter metre 米; 1/100 cm centimeter centimetre 厘米; 1/1000 mm millimeter millimetre
length: 1000 km kilometer kilometre 千米 公里; 1/10 dm decimeter; 1e-6 um micrometer micron
length: 1e-9 nm nanometer; 1e-10 angstrom; 0.0254 in inch inches; 0.3048 ft foot feet
length: 0.9144 yd yard; 1609.344 mi mile
length^2: 10000 ha hectare; 4046.8564224 acre
length^3: 1/1000 L l liter litre; 1e-6 mL ml cc milliliter millilitre; 0.003785411784 gal gallon
length^3: 0.000946352946 qt quart; 0.000473176473 pint; 0.0002365882365 cup
mass: 1 kg kilogram kilo 千克; 1/1000 g gram 克; 1e-6 mg milligram; 1000 tonne
mass: 0.45359237 lb lbs pound; 0.028349523125 oz ounce; 907.18474 ton
time: 1 s sec second 秒; 1/1000 ms millisecond; 1e-9 ns nanosecond; 60 min minute 分钟
time: 3600 h hr hrs hour 小时; 86400 day 天; 604800 week wk
calendar: 1 month; 12 year yr yrs; 120 decade; 1200 century centuries
length time^-1: 0.44704 mph; 5/18 kph kmph kmh
time^-1: 1 Hz hertz; 1e3 kHz; 1e6 MHz; 1e9 GHz; 1/60 rpm
mass length time^-2: 1 N newton; 1000 kN
mass length^2 time^-2: 1 J joule; 1000 kJ kilojoule; 1e6 MJ; 4.184 cal calorie; 4184 kcal
mass length^2 time^-2: 3600000 kWh; 1e-7 erg; 1.602176634e-19 eV; 1.602176634e-13 MeV
mass length^2 time^-3: 1 W watt; 1000 kW kilowatt; 1e6 MW
mass length^-1 time^-2: 1 Pa pascal; 1000 kPa; 1e6 MPa; 101325 atm
voltage: 1 V volt; 1/1000 mV; 1000 kV
current: 1 A amp ampere; 1/1000 mA
resistance: 1 ohm
inductance: 1 H henry henries; 1/1000 mH
concentration: 1 M molar; 1/1000 mM
amount: 1 mol mole
data: 1 bit; 8 byte; 8e3 KB kB kilobyte; 8e6 MB megabyte; 8e9 GB gigabyte
degree: 1 degree deg 度; 1/60 arcminute arcmin; 1/3600 arcsecond arcsec
radian: 1 rad radian
celsius: 1 C celsius centigrade
fahrenheit: 1 F fahrenheit
kelvin: 1 K kelvin
percent: 1 percent pct percentage; 1/10 permille
dollar: 1 dollar USD buck 美元; 1/100 cent penny pennies
euro: 1 euro EUR
sterling: 1 GBP; 1/100 pence
yen: 1 yen yuan JPY 元
rupee: 1 rupee Rs INR
"""


def _read_table() -> dict[str, Unit]:
    known: dict[str, Unit] = {}
    for line in _TABLE.strip().splitlines():
        bases, _, entries = line.partition(": ")
        powers = (base.partition("^") for base in bases.split())
        dimension = frozenset((name, int(power or 1)) for name, _, power in powers)
        for size, *names in map(str.split, entries.split(";")):
            known |= dict.fromkeys(names, Unit(Fraction(size), dimension))
    return known


_UNITS = _read_table()
PERCENT, DEGREE, RADIAN = _UNITS["percent"], _UNITS["degree"], _UNITS["radian"]
SECOND = _UNITS["second"]
_TEMPERATURES = {_UNITS[name] for name in "CFK"}
CURRENCIES = ("USD", "EUR", "GBP", "JPY", "INR", "Rs")
_MONEY = {_UNITS[name].dimension for name in CURRENCIES}
_POWER_BEFORE = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}
POWER_WORDS = {"squared": 2, "cubed": 3}
_OPPOSITES = [
    [set(side.split()) for side in group.split("/")]
    for group in (
        "north/south/east/west/northeast/northwest/southeast/southwest",
        "left/right",
        "up upward upwards above/down downward downwards below",
        "increase increases gain profit more higher rise"
        "/decrease decreases loss less fewer lower fall drop",
        "maximum max largest greatest/minimum min smallest least",
        "clockwise/counterclockwise anticlockwise",
        "before earlier ago/after later",
        "older/younger",
        "faster/slower",
        "ad ce/bc bce",
    )
]


def unit_named(word: str) -> Unit | None:
    if word in _UNITS or len(word) == 1:
        return _UNITS.get(word)
    word = word.lower()
    if word == "has":  # and not hectares
        return None
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s")) if len(word) > 2 else None)


def read_unit(words: str) -> Unit | None:
    """The unit that `words` begin with, such as ``km / h`` or ``square feet of carpet``."""
    factors: list[tuple[Unit, int]] = []
    side = power = 1
    for word in words.split()[:12]:
        if word in ("/", "per"):
            side = -1
        elif word.lower() in _POWER_BEFORE:
            power = _POWER_BEFORE[word.lower()]
        elif factors and (word in POWER_WORDS or re.fullmatch(r"\^-?\d", word)):
            last, exponent = factors.pop()
            factors.append((last, exponent * (POWER_WORDS.get(word) or int(word[1:]))))
        elif (unit := unit_named(word)) and not (factors and word == "in"):
            if unit in _TEMPERATURES and factors == [(DEGREE, 1)]:
                factors.clear()
            factors.append((unit, side * power))
            power = 1
        else:
            break
    if not factors or any(abs(exponent) > 9 for _, exponent in factors):
        return None
    return _combine(factors)


def _combine(factors: list[tuple[Unit, int]]) -> Unit:
    size = Fraction(1)
    powers: dict[str, int] = {}
    for unit, exponent in factors:
        size *= unit.size**exponent
        for base, power in unit.dimension:
            powers[base] = powers.get(base, 0) + power * exponent
    return Unit(size, frozenset(item for item in powers.items() if item[1]))


def conversion(source: Unit, target: Unit) -> Fraction | None:
    """What an amount in `source` is multiplied by to give it in `target`, if anything."""
    pair = {source, target}
    if pair == {_UNITS["ton"], _UNITS["tonne"]}:
        return Fraction(1)
    if source.dimension == target.dimension:
        return source.size / target.size
    # "20 degrees" may be a temperature, and "5 pounds" may be money.
    if (DEGREE in pair and pair & _TEMPERATURES) or pair == {_UNITS["pound"], _UNITS["GBP"]}:
        return Fraction(1)
    return None


def is_money(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension in _MONEY


def contradict(first: str, second: str) -> bool:
    """Whether two phrases point opposite ways, as "km north" and "km south" do."""
    ours, theirs = set(first.lower().split()), set(second.lower().split())
    for group in _OPPOSITES:
        sides = [[bool(side & words) for side in group] for words in (ours, theirs)]
        if any(sides[0]) and any(sides[1]) and sides[0] != sides[1]:
            return True
    return False
