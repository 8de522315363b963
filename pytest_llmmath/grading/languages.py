"""What the grader knows of languages other than English: those of MGSM, and a few more.

Patterns are for lower-case text.
"""

import re
from decimal import Context, Decimal, localcontext

from .patterns import regex

# Each word for "answer", with what may stand between it and the answer itself.
ANSWER_WORDS = {
    "antwort": " (?:ist|lautet)",
    "respuesta": "(?: correcta| final)? es",
    "réponse": "(?: correcte| finale)? est",
    "resposta": "(?: correta| final)? é",
    "risposta": "(?: corretta| finale)? è",
    "ответ": "(?: [-–—]| это| равен)",
    "antwoord": " is",
    "jawaban": "(?:nya)? adalah",
    "đáp án": "(?: đúng)? là",
    "الإجابة": " هي",
    "उत्तर": " है",
    "jibu": "(?: sahihi| la mwisho)? ni",
    "答": "案?(?:应?[是为為]|[はわ]、?)|えは、?|[案え](?= ?[:：])",
    "답": "[은는]",
    "คำตอบ": "(?:ที่ถูกต้อง|สุดท้าย)? ?คือ",
    "উত্তর": "(?:টি)? (?:হলো|হল|হচ্ছে)",
    "సమాధానం": "(?= [-$\\d(a-h])",
}
CHOICE_WORDS = (
    "选项|選項|[选選]择?|選択肢|선택지|opción|opção|opzione|alternativa|wahl|choix|вариант|chaguo|ตัวเลือก|ข้อ"
    "|বিকল্প|ఎంపిక|正解|正确的"
)
OR_WORDS = "oder|ou?|или|либо|au|或者?|还是|または|か|또는|หรือ|অথবা|বা|లేదా"
AND_WORDS = "und|et|и|和|と|และ|এবং|మరియు"
NOT_WORDS = "nicht|keine?|pas|не|no es|n[aã]o é|non è|sio|不是|不等于|不为|ไม่ใช่"
QUESTION_WORDS = (
    "frage|aufgabe|pregunta|problema|problème|exercice|pergunta|domanda|вопрос|задача|swali"
    "|问题|問題|题目|質問|问|問|질문|문제|คำถาม|โจทย์|প্রশ্ন|ప్రశ్న"
)

# A word stands before any that it starts with.
_SCALES = {
    "trillion": r"billionen|bio(?:\.|$)|billón|billones|trilhão|trilhões|триллион(?:а|ов)?|трлн"
    "|ล้านล้าน|ট্রিলিয়ন|ట్రిలియన్లు|ట్రిలియన్",
    "hundred billion": "แสนล้าน",
    "万 million": "หมื่นล้าน",
    "billion": r"milliarden?|mrd\.?|mil millones|milliards?|miliard[oi]|bilhão|bilhões"
    "|миллиард(?:а|ов)?|млрд|พันล้าน|বিলিয়ন|బిలియన్లు|బిలియన్",
    "dozen": "dutzend|douzaines?|docenas?|dúzias?|dozzin[ae]|дюжин[аыу]?|dazeni"
    "|โหล|ডজন|డజన్లు|డజను|ダース",
    "hundred million": "ร้อยล้าน",
    "hundred": "centaines?|centenas?|centinai[ao]|hundert|сот(?:н[яиь]|ен)|ร้อย(?!ละ)",
    "tens": "dizaines?|de[cz]enas?|decin[ae]|десят(?:ок|ка|ков)",
    "thousand": r"tausend|tsd\.?|milliers?|mil|mille|mila|тысяч[аи]?|тыс\.?|พัน|হাজার|వేలు|వేల",
    "lakh": "lakhs|แสน|লাখ|লক্ষ|లక్షలు|లక్షల|లక్ష",
    "million": r"millionen|mio\.?|millones|millón|millions|milh(?:ão|ões)|milion[ei]"
    "|миллион(?:а|ов)?|млн|ล้าน|মিলিয়ন|మిలియన్లు|మిలియన్",
    "crore": "crores|কোটি|కోట్లు|కోటి",
    "万": "หมื่น",
}
_SWAHILI_SCALES = {"elfu": "thousand", "laki": "lakh", "milioni": "million"}
_SWAHILI_SCALES |= {"bilioni": "billion", "trilioni": "trillion"}
_FIGURES = dict(zip("零一二三四五六七八九", "0123456789", strict=True)) | {"〇": "0", "两": "2"}
_PLACES = {"十": 10, "百": 100, "千": 1000}
_VARIANTS = str.maketrans("佰仟萬億백천만억조", "百千万亿百千万亿兆")
# The 千 of 千米 and the 兆 of 兆瓦 belong to the unit. 조 is also a team, and starts other words.
_HAN_SCALE = (
    "(?:[十百佰千仟万萬亿億백천만억]|兆(?![字赫帕位比焦欧伏])|조(?= ?(?:원|달러|\\d++[천억만])))"
    "(?![米克瓦卡分])(?:(?<=[만억조]) (?=\\d))?"
)

SCALE_AFTER = (
    rf"(?:조 ?(?:원|달러)| ?{_HAN_SCALE}(?:[\d,]*+{_HAN_SCALE})*+(?:\d[\d,]*+)?"
    rf"| ?(?:{'|'.join(_SCALES.values())})(?![a-zа-я]))"
)
SCALE_BEFORE = f"(?:{'|'.join(_SWAHILI_SCALES)})"
HAN_NUMBER = (
    rf"(?:负|負)?[一二两三四五六七八九十零〇](?:[一二两三四五六七八九零〇点]|{_HAN_SCALE})*+"
    "(?![共起样般些定下致直切分半])"
)

_SCALE_WORDS = [
    (regex(rf"(?i)(?<=\d) ?(\\text ?\{{ ?)?(?:{words})(?![a-zа-я])"), rf" \1{name} ")
    for name, words in _SCALES.items()
]
_SWAHILI = regex(rf"(?i)\b({SCALE_BEFORE}) (\d[\d,.]*+)")
_ANY_SCALE = regex(
    "(?i)[^\x00-\x7f]|mil|tausend|tsd|mio|mrd|elfu|lak|crores|bi[lo]|tril|d[aeiou]u?[tzc]|cent[aei]|hundert"
)
_HAN_RUN = regex(
    rf"^{HAN_NUMBER}|\d[\d,.]{{0,30}}+ ?{_HAN_SCALE}(?:[\d,]{{0,9}}+{_HAN_SCALE}|\d[\d,]{{0,9}}+)++"
)
_HAN_SCALE_AFTER = regex(rf"(?<=\d)(?:[萬億백천만억]|{_HAN_SCALE})")
_HAN_FRACTION = regex(r"^(\w{1,9})分[之の]([\d零一二两三四五六七八九十百千]{1,9})")

# German, Spanish, French, Russian and Swahili. Each line counts from a value, in even steps.
_DOZENS = ("dutzend", "douzaine", "douzaines", "docena", "docenas")
_COUNTS = f"""
12 0 {",".join(_DOZENS)}
0 1 null eins,ein,eine zwei drei vier fünf sechs,sech sieben,sieb acht neun zehn elf zwölf
20 10 zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig hundert
0 1 cero uno,una dos,dós tres,trés cuatro cinco seis,séis siete ocho nueve diez,dieci once doce
13 1 trece catorce quince
20 10 veinte,veinti treinta cuarenta cincuenta sesenta setenta ochenta noventa cien,ciento,cientos
500 200 quinientos setecientos novecientos
0 1 zéro un,une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze
16 4 seize vingt
30 10 trente quarante cinquante soixante septante quatre-vingt,quatre-vingts nonante cent,cents
0 1 ноль один,одна два,две три четыре пять шесть семь восемь девять десять одиннадцать двенадцать
13 1 тринадцать четырнадцать пятнадцать шестнадцать семнадцать восемнадцать девятнадцать
20 10 двадцать тридцать сорок пятьдесят шестьдесят семьдесят восемьдесят девяносто сто
200 100 двести триста четыреста пятьсот шестьсот семьсот восемьсот девятьсот
1000 0 tausend mil mille тысяча тысячи тысяч
0 1 sifuri moja mbili tatu nne tano sita saba nane tisa kumi
20 10 ishirini thelathini arobaini hamsini sitini sabini themanini tisini
"""
_NUMBER_WORDS = {
    word: int(first) + place * int(step)
    for first, step, *names in map(str.split, _COUNTS.strip().splitlines())
    for place, spellings in enumerate(names)
    for word in spellings.split(",")
}
_NUMBER_WORD = regex(f"(?!und)(?:{'|'.join(sorted(_NUMBER_WORDS, key=len, reverse=True))})")
_BETWEEN_NUMBER_WORDS = regex("(?:[ -]|und|y|et|na)*+")

_OTHER_SCRIPT = regex("[\u0400-\u1fff\u3040-\ud7ff]")
_DECIMAL_COMMA_LANGUAGE = regex(
    r"[а-я]{3}|¿|\b(?:wie|viele?|und|ist|sind|eine?n?|der|das|sie|beträgt|antwort|lautet|cuál"
    r"|cuánt[oa]s?|una|que|es|la|el|los|respuesta|dólares|combien|une|les|des|est|réponse"
    r"|millionen|quel(?:le)?|quant[aeio]s?)\b"
)
_DOT_GROUPS = regex(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})++(?![\d.])")
_DECIMAL_COMMA = regex(r"(?<=\d)(?:,|\{,\})(?=\d)")


def with_ascii_digits(text: str) -> str:
    """`text` with the digits of other scripts, such as ৭ and ７, as 0 to 9."""
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def with_english_numbers(text: str) -> str:
    """`text` with "2 Millionen" as 2 million, and 二十三 or 5万5000 in figures."""
    if not _ANY_SCALE.search(text):
        return text
    text = _SWAHILI.sub(lambda found: f"{found[2]} {_SWAHILI_SCALES[found[1].lower()]}", text)
    for pattern, name in _SCALE_WORDS:
        text = pattern.sub(name, text)
    text = _HAN_FRACTION.sub(lambda found: f"{_han(found[2])}/{_han(found[1])}", text)
    text = _HAN_RUN.sub(lambda found: _han(found[0].translate(_VARIANTS)), text)
    return _HAN_SCALE_AFTER.sub(lambda found: found[0].translate(_VARIANTS), text)


def scale_words(name: str) -> str:
    """A pattern for the English scale word `name` in every language."""
    return f"{name}|(?:{_SCALES[name]})(?![a-zа-я])" if name in _SCALES else name


def _han(numeral: str) -> str:
    """A Chinese or Japanese numeral in figures, or as it is if it makes no number."""
    text = "".join(_FIGURES.get(char, char) for char in numeral.lstrip("负負"))
    pieces = re.findall(r"\d+(?:\.\d+)?|\S", text.replace("点", ".").replace(",", ""))
    # 五万五 is 55,000 in Chinese and 50,005 in Japanese.
    is_ambiguous = len(pieces) == 3 and re.search("[百千万][一二三四五六七八九]$", numeral)
    multiplies = re.search("万万|亿[万亿]|[万亿兆]兆|兆[万亿]", numeral)  # read as scale words
    if len(numeral) > 20 or is_ambiguous or multiplies:
        return numeral
    total = myriads = group = figure = Decimal(0)
    with localcontext(Context(prec=50)):  # The thread's own context may keep only a few digits.
        for piece in pieces:
            if piece in _PLACES:
                group, figure = group + (figure or 1) * _PLACES[piece], Decimal(0)
            elif piece == "万":
                myriads += (group + figure) * 10**4
                group = figure = Decimal(0)
            elif piece in "亿兆":
                total += (myriads + group + figure) * 10 ** (8 if piece == "亿" else 12)
                myriads = group = figure = Decimal(0)
            elif piece[0].isdecimal():
                figure = Decimal(piece)
            else:
                return numeral
        sign = "-" if numeral[0] in "负負" else ""
        return f"{sign}{(total + myriads + group + figure).normalize():f}"


def spelled_number(text: str) -> str | None:
    """The figures of "dreiundzwanzig" or "vingt-trois", if `text` is such words and no more."""
    text = text.lower().strip(" .").replace("quatre vingt", "quatre-vingt")
    words = _NUMBER_WORD.findall(text[:100])
    if not words or not _BETWEEN_NUMBER_WORDS.fullmatch(_NUMBER_WORD.sub("", text)):
        return None
    total = group = 0
    for word in words:
        value = _NUMBER_WORDS[word]
        if value >= 1000:
            total, group = total + (group or 1) * value, 0
        elif word in _DOZENS:
            group = (group or 1) * 12
        elif _fills_a_place_twice(group, value):
            return None
        else:
            group = (group or 1) * 100 if value == 100 else group + value
    return str(total + group)


def _fills_a_place_twice(group: int, value: int) -> bool:
    """Then the words are two numbers. French alone counts on from sixty and eighty in teens."""
    if group % 100 in (60, 80) and value < 20:
        return False
    return any(group // place % 10 and value // place % 10 for place in (1, 10, 100))


def is_foreign(text: str) -> bool:
    """Whether the end of `text` is in another language than English."""
    return len(_OTHER_SCRIPT.findall(text[-200:])) > 3 or has_decimal_comma(text)


def has_decimal_comma(text: str) -> bool:
    """Whether `text` is in a language that writes 1.234,5 for 1,234.5."""
    return len(set(_DECIMAL_COMMA_LANGUAGE.findall(text[-600:].lower()))) > 1


def local_readings(answer: str) -> list[str]:
    """What `answer` may mean in such a language. Models use the English signs there as well."""
    answer = answer.replace("{.}", ".")
    local = _DECIMAL_COMMA.sub(".", _DOT_GROUPS.sub(lambda run: run[0].replace(".", ""), answer))
    if re.search(r"[1-9]\d*+,\d\d0(?!\d)|,\d{3}[,.]\d", answer):  # nobody writes 55,000 for 55
        return [answer]
    if re.search(r"[1-9]\d*+\.\d\d0(?!\d)", answer):
        return [local]
    return list(dict.fromkeys((answer, local)))
