"""Answers in other languages, and scale words in any, each beside a near miss."""

import decimal

import pytest

from pytest_llmmath import grade

from .cases import table

GERMAN = "Ein Auto kostet 20.000 € und ein Boot 3.500 €. Wie viel ist das zusammen?"
FRENCH = "Une corde de 7 m est coupée en deux. Combien mesure une moitié ?"


@table(
    (
        GERMAN,
        "23500",
        [
            "Zusammen sind das 23.500 €.",
            "Die Antwort lautet 23.500,00 Euro.",
            "Antwort: 23,500",
            r"\boxed{23.500\,€}",
            "Die Antwort ist 23.500.\n\nFrage: Was ist 5 + 3?\nDie Antwort ist 8.",
            "Das sind 23,5 Tausend Euro.",
        ],
        ["Antwort: 23,5", "Antwort: 235.000"],
    ),
    (GERMAN, "2,125", ["Antwort: 2.125", "Antwort: 2125"], []),
    (GERMAN, "18", ["Sie verdient 18,00 $."], ["Sie verdient 18.000 $.", "Antwort: 18,000"]),
    (GERMAN, "2500000", ["Die Antwort ist 2,5 Millionen Euro.", "Antwort: 2,5 Mio."], []),
    (FRENCH, "3.5", ["La réponse est 3,5 mètres.", r"\boxed{3{,}5}"], ["La réponse est 35."]),
    (FRENCH, "70000", ["La réponse est 70 000 $.", "La réponse est 70\u202f000."], []),
    ("¿Cuánto gana en un año?", "70000", ["Gana $70.000.", "La respuesta es 70 mil."], []),
    ("Сколько он заработал?", "70000", ["Ответ: 70 тысяч долларов.", "Ответ — 70 000"], []),
    (
        "他赚了多少钱？",
        "70000",
        ["赚了7万美元。", "答案是七万。", r"\boxed{7万}", "答案是70000。\n问题：5加3？\n答案是8。"],
        ["答案是7。"],
    ),
    ("他赚了多少万元？", "7", ["他赚了7万元。"], []),
    ("", "55000", ["答えは5万5000円です。", "答えは５万５千円です。"], []),
    ("", "55000", ["정답은 5만 5000원입니다."], []),
    ("", "120000000", ["答えは1億2000万円です。"], []),
    ("", "1200000000000", ["答案是1.2万亿元。", "答案是1万2千亿", "答案是1万亿2000亿"], []),
    ("", "10000", [], ["答案是1万亿", "答案是一万万", "答案是一万亿"]),
    ("", "7", [], [r"\boxed{tres cuatro}", "Antwort: drei und vier", "Ответ: пять два"]),
    ("", "50", [], ["La respuesta es veinte y treinta.", "La réponse est quarante-dix."]),
    ("", "500", [], ["Ответ: двести триста"]),
    ("", "77", ["La réponse est soixante-dix-sept."], []),
    ("", "80", ["La réponse est quatre vingts."], []),
    ("", "316", ["Antwort: dreihundertsechzehn", "La respuesta es trescientos dieciséis."], []),
    ("", "105", ["答案是一百零五个。", r"\boxed{一百零五}"], ["答案是一百五十。"]),
    ("他走了多少千米？", "5", ["他一共走了5千米。"], []),
    ("", "70000", ["Jibu ni dola elfu 70.", "คำตอบคือ 7 หมื่นบาท", "উত্তর হল ৭০ হাজার টাকা।"], []),
    ("", "18", ["উত্তর: ১৮ ডলার", "คำตอบคือ ๑๘", "సమాధానం 18 డాలర్లు.", r"\boxed{18 \text{ ডলার}}"], []),
    (
        "",
        "23",
        [
            "Jibu ni 23.\n\nSwali: 5 + 3?\nJibu ni 8.",
            "答えは23です。\n\n問題：5+3は？\n答えは8です。",
            "La respuesta es 23.\nPregunta: ¿Cuánto es 5 + 3?\nLa respuesta es 8.",
            "คำตอบคือ 23\n\nโจทย์: 5 + 3\nคำตอบคือ 8",
            "Die Antwort ist 23, denn 14 und 9 kommen dazu.",
            "Answer: 23<end_of_turn>\n<start_of_turn>user\nAnd 5 + 3?\nAnswer: 8",
        ],
        [],
    ),
    (
        "",
        "55000",
        ["La respuesta es 55.000.", "Antwort: 55 Tsd.", "答案是 55，000", "Answer: 0.55 lakh",
         "Die Antwort ist fünfundfünfzigtausend.", "Ответ: пятьдесят пять тысяч"],
        ["The answer is 55.000."],
    ),
    (
        "",
        "93",
        ["La respuesta es noventa y tres.", "La réponse est quatre-vingt-treize.",
         "Jibu ni tisini na tatu.", "答えは93です。問題：5+3は？答えは8です。"],
        ["答案是93或94。", "Ответ: 93 или 94", "La respuesta es 93 o 94.", "答案不是93。",
         "Die Antwort ist nicht 93.", "La respuesta no es 93.", "Antwort: neununddreißig"],
    ),
    ("", "1200000", ["Ответ: 1,2 млн", "Antwort: 1,2 Millionen"], ["Ответ: 12 млн"]),
    ("", "11", ["La respuesta es once."], ["The answer is once."]),
    ("求方程的根。", "3, -5", ["答案是3或-5。", r"\boxed{3 \text{ или } -5}"], ["答案是3。"]),
    ("Solve x^2 = 3x.", "3", [], [r"\boxed{3,0}"]),
)  # fmt: skip
def test_other_languages(question, reference, response, expected):
    assert grade(response, reference, question).correct == expected


@pytest.mark.parametrize(
    ("power", "response"),
    [
        (power, response)
        for power, responses in {
            2: ["答案是3佰元", "คำตอบคือ 3 ร้อยบาท"],
            3: ["答案是3仟元"],
            5: ["The answer is 3 lakhs."],
            6: ["A resposta é 3 milhões.", "La risposta è 3 milioni."],
            7: ["The answer is 3 crores."],
            8: ["คำตอบคือ 3 ร้อยล้านบาท"],
            9: ["Jibu ni bilioni 3.", "คำตอบคือ 3 พันล้านบาท", "উত্তর: 3 বিলিয়ন",
                "La risposta è 3 miliardi.", "La respuesta es 3 mil millones."],
            10: ["คำตอบคือ 3 หมื่นล้านบาท"],
            11: ["คำตอบคือ 3 แสนล้านบาท"],
            12: ["答えは3兆円です。", "答えは三兆円です。", r"\boxed{3兆}", "정답은 3조 원입니다.",
                 "Antwort: 3 Billionen Euro", "Antwort: 3 Bio. Euro", "Ответ: 3 трлн рублей",
                 "La respuesta es 3 billones.", "คำตอบคือ 3 ล้านล้านบาท", "Jibu ni trilioni 3."],
            15: ["The answer is 3 quadrillion."],
            18: ["The answer is 3 quintillion."],
        }.items()
        for response in responses
    ],
)  # fmt: skip
def test_a_scale_word_is_never_dropped(power, response):
    assert grade(response, str(3 * 10**power)).correct
    assert not grade(response, "3").correct


@table(
    ("", "1200000000000", ["答えは1兆2000億円です。", "정답은 1조 2000억 원입니다."], []),
    ("", "3", ["答案是3兆瓦。", r"\boxed{3兆字节}"], []),
    ("", "3", ["정답은 3조각입니다.", "정답은 3조입니다.", "Antwort: 3 Bio-Äpfel"], []),
    ("予算は何兆円ですか。", "3", ["答えは3兆円です。"], ["答えは3億円です。"]),
    ("Wie viele Millionen sind das?", "3", ["Antwort: 3 Millionen"], ["Antwort: 3 Milliarden"]),
    ("Долг был 2 трлн и вырос на половину. Каков он?", "3", ["Ответ: 3 трлн"], []),
    ("How many trillions is the debt?", "3", ["It is $3 trillion."], ["It is $3 billion."]),
    ("He ran 2 miles, then 1 more. How far?", "3", [], ["The answer is 3 thousand."]),
)  # fmt: skip
def test_where_a_scale_word_is_a_unit(question, reference, response, expected):
    assert grade(response, reference, question).correct == expected


@table(
    ("How many dozen eggs is 60?", "5", ["It is 5 dozen eggs.", r"\boxed{5}"], [r"\boxed{60}"]),
    ("She has 5 boxes of 12 eggs. How many eggs?", "5", [], ["She has 5 dozen."]),
    ("How many millions did it earn?", "405", ["It earned $405 million."], ["It earned 40."]),
    ("Give the sum in thousands of dollars.", "12", [r"\boxed{12 \text{ thousand}}"], []),
    ("She has 90 square feet. A third is lawn. How much?", "30", ["30 square feet"], []),
    ("A tank has 9 cubic meters, 3 m deep. How much is a third?", "3", ["3 cubic meters"], []),
    ("", "36 (cm)", [r"\boxed{36}", "36 cm"], ["36 km"]),
    ("", "36 (h)", [r"\boxed{36}", r"\boxed{36 [h]}"], ["36 minutes"]),
    ("", "14 (apples)", [r"\boxed{14}", "She has 14 apples."], ["15"]),
    ("How many thirds are in 2?", "6", ["There are 6 thirds."], ["There are 2."]),
    ("How many hundreds are in 700?", "7", [r"\boxed{7 \text{ hundreds}}"], []),
    ("", "12 square units", [r"\boxed{12}"], []),
    ("What is the gap between the two bars?", "7", ["The gap is 7%."], []),
)
def test_units_and_scales(question, reference, response, expected):
    assert grade(response, reference, question).correct == expected


@pytest.mark.parametrize(
    "part", ["hundredths", "millionths", "trillionths", "ten-thousandths", "twenty-fifths"]
)
@pytest.mark.parametrize(
    "form", [r"\boxed{5 \text{ %s}}", "#### 5 %s", "It is 5 %s.", "The answer is five %s."]
)
def test_a_part_is_not_the_whole(form, part):
    assert not grade(form % part, "5")


def test_a_chinese_numeral_keeps_its_digits_under_the_callers_decimal_precision():
    with decimal.localcontext(prec=2):
        assert grade("答案是5万5123", "55123")
        assert not grade("答案是五万五千一百二十四。", "55000")
