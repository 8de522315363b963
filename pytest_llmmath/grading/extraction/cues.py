"""The phrases by which a response checks, doubts, withdraws or declines an answer.

All are matched against lower-case text.
"""

from ..patterns import regex, vocabulary

_WRONG = r"(?:wrong|incorrect|false|mistaken|invalid|impossible|absurd|a mistake|an error|off\b)"
_RIGHT = r"(?:right|correct|valid|possible|it\b|true|the (?:right |correct |final )?answer)"
_IT = (
    r"(?:that|this|it|which|\d[}$)\\ ]{0,4}(?<! )"
    r"|(?:that|this|my|the|our) (?:answer|result|value|number|figure))"
)
_NOT = r"(?: not|n['’]t)"
_PROBLEM = r"(?:problem|puzzle|question|system|clues?|conditions|statements|information|data)"

# The value just given is withdrawn.
DISOWNING = regex(
    rf"(?:\b|(?=\d)){_IT}(?:['’]s| is| was| seems| looks| must be| would be)"
    rf"(?: (?:clearly|actually|obviously|definitely|also|just|simply))?"
    rf"(?: {_WRONG}|{_NOT}(?: quite| actually)? {_RIGHT})"
    rf"|\b{_IT} (?:(?:can ?not|can['’]t|couldn['’]t) be(?: {_RIGHT}|(?=[.,!]))"
    rf"|does{_NOT} (?:work|fit|hold|satisfy|check out|add up|(?:seem|look) right|make sense))"
    r"|\b(?:(?:scratch|strike|ignore|disregard|forget) (?:that|this|it|the above|my)"
    r"|i take (?:that|it|this) back|i (?:retract|withdraw)|never ?mind|just kidding|not quite[.,!]"
    r"|but not (?:exactly|quite)\b(?! [a-z]{5})"
    r"|wait,? no[.!]|no,? wait[.!]|no,? it is(?: not|n['’]t)[.!]|disregard[.!]"
    rf"|i (?:was|am) (?:wrong|mistaken)|i do{_NOT} (?:think|believe|trust) (?:that|this|it|so)"
    r"|i (?:no longer|can(?:not|['’]t)) (?:stand by|commit|vouch)"
    r"|(?:can ?not|can['’]t) (?:be|have) (?:a )?(?:negative|fraction|decimal))"
)
# A later value replaces the one just given; without one, it stands.
RECONSIDERING = regex(
    r"\b(?:wait|oops|hm+|edit(?=:)|update(?=:)|hold on|hang on|actually"
    r"|on second thought|on reflection|correction|sorry"
    r"|let me (?:fix|correct)|(?:however|but)\b[^\n]{0,100}? so(?= (?:it|the (?:answer|result)) is)"
    r"|my (?:mistake|bad|apologies)|i apologi[sz]e|i meant?|or rather|make that"
    r"|(?<!is )(?<!\) )(?<!or )no(?=[,.!:])"
    r"|(?:made|found|see|there(?:['’]s| is| was)) an? (?:\w+ )?(?:mistake|error|slip)"
    r"|i (?:mis\w+|forgot|dropped|missed|overlooked)"
    r"|re-?(?:checking shows|comput|calculat|do|consider)\w*"
    r"|(?:try|start) (?:that |this |it )?(?:again|over)|should (?:be|have been)"
    r"|correct(?:ed)? (?:answer|result|value|total|sum|product))\b"
)
# A second candidate is offered beside the first.
ALTERNATIVE = regex(
    r"[.!?\n]\s{0,9}or\b(?!,? (?:equivalently|in |as |put|simply|about|approx|roughly))"
    r"|\b(?:could|might|may) (?:also|equally|just as well|instead) be"
    r"|\b(?:but|though|although) (?:maybe|perhaps|possibly|it (?:could|might|may) be)"
    r"|\b(?:but|though|although|and) (?=\S++ (?:is|seems) "
    r"(?:just as|equally|also) (?:likely|p[lo]))"
    r"|\balternatively,? (?:it|the answer) (?:could|might|may)|another possib\w+ (?:answer )?is"
    r"|\bunless it(?: is|['’]s)|, (?:maybe|perhaps|possibly)(?= \d)"
)
# What follows tests the answer, and holds other numbers.
CHECK = regex(
    r"\b(?:(?:to|let['’]?s|let (?:me|us)|can|we|i['’]ll|now|quick|sanity|as a|double)[ -]"
    r"(?:quickly |just |also )?(?:check|verify|confirm)"
    r"(?! (?:each|all|every|which|whether|the cases))"
    r"|(?:check|proof|test)(?=:)|check(?:ing)? (?:the|our|my|this|it|by)\b|checking[:,]"
    r"|verif(?:y|ying|ication)\b|re-?check|this works|this (?:is because|follows from)"
    r"|(?:this|that) (?:is|was) (?:found|obtained|calculated|computed|worked out) by"
    r"|(?:explanation|why)(?= *:)"
    r"|here(?:['’]s| is) (?:why|how)|sanity"
    r"|(?:go|add|multiply)\w* (?:[^\s.]+ ){0,3}back(?:wards?)?\b|troubleshooting"
    r"|(?:work|go|run)\w* (?:\w+ ){0,2}(?:back|forward)\w*)"
)
# These words open a check if it arrives at a number that the question gave.
UNDOING = regex(r"\b(?:plug|substitut|back\b|recover|revers|(?:because|since)[^,]*+$)")
# What comes before these words was such a test.
CONFIRMATION = regex(
    r"as (?:required|expected|stated|given)|checks out|(?:which|this|that|it) (?:matches|agrees)"
    r"|[✓✔]"
)
# The opening of a sentence that comments on the answer.
REMARK = regex(
    r"\W*+(?:note|n\.?b|p\.?s|by the way|btw|fun fact|incidentally|e\.g|tip|hint|remember|source"
    r"|notice|warning|caution|interestingly|as an aside|if you (?:g[eo]t|obtain|see|ended)"
    r"|if your"
    r"|for (?:comparison|reference|example|instance|context)"
    r"|both sides (?:are|equal|give|come)|the (?:intuitive|instinctive|tempting|naive) answer"
    r"|(?:do not|don['’]t) forget|in other units|the next (?:\w+ )?after (?:that|it)"
    r"|confidence|indeed|example|(?:option|candidate|possibility) \d|bonus|i hope|hope"
    r"|in (?:contrast|comparison|case)|a common|(?:some|many) (?:people|students|would|might))\b"
)
# Words anywhere in a sentence that confirms or chats.
ASIDE = regex(
    r"\b(?:let me know|feel free|if you(?: would|['’]d)? (?:like|want|need|meant)|would you like"
    r"|i can (?:also|give|show|offer))|% (?:sure|confident|certain)"
    r"|, (?:by|in|for) (?:contrast|comparison),"
)
_SUPPOSITION = regex(r"\W*+(?:let(?: us|['’]s)? (?:assume|say|try|[a-z] )|suppose|assume|try)")
_CONDITION = regex(
    r"\b(?:if|suppose|otherwise|without|with (?:one|an?|another))\b"
    r"(?! \w+ (?:were to )?(?:r[ua]n|exec))|^had|^for an? |would have been"
)
CONCLUSION = regex(
    r"\b(?:so|therefore|thus|hence|consequently|finally|in (?:total|all|conclusion|summary)"
    r"|altogether|overall(?=,)|conclude|as a result)\b|∴"
)
# The value after these words comes out of the one before them.
DERIVING = regex(
    r"\b(?:g[eo]ts?|gives?|yields?|obtain|makes?|leav(?:es|ing)|becomes?|comes to|total|after|then"
    r"|now|next|doubl\w+|add\w*|subtract\w*|multipl\w+|divid\w+|simplif\w+|reduc\w+|round\w*)\b"
)
ABOUT_CODE = regex(
    r"\b(?:code|program|script|function|loops?|ranges?|variables?|lines?|iterat\w+|values|python)\b"
)
WRAP_UP = regex(
    r"final answer|there you (?:have it|go)|conclusion|solved|that['’]s (?:the|our) answer|thank"
    r"|such an answer|found the answer|hope this helps"
)
WORK_TO_DO = regex(
    r"\d|\b(?:add|multiply|subtract|divide|substitute|calculate|compute|solve|find|next|however"
    r"|to (?:get|obtain|reach)|wait)\b|answer(?:\]| is|:)\W*+$"
)
# What follows in the sentence is another's claim, or one that the writer does not share.
DISBELIEF = regex(
    rf"\bi (?:doubt|do{_NOT} (?:think|believe))|\b(?:someone|you) (?:said|says|claim|might think)"
    r"|\b(?:guess|say|tell|know|sure) whether\b|(?:not|n['’]t) (?:say|tell) if\b"
    r"|\bthere (?:is|are|exists?) no (?:such|(?:\w+ )?values?)\b"
)
REFUSAL = regex(
    rf"\bi(?: (?:can ?not|can['’]t|won['’]t|will not|refuse|do{_NOT} know|have no idea|give up)"
    r"|(?: am|['’]m) (?:unable|not able|not sure|unsure|stuck))|\bno idea\b"
)

# Words that may speak of one case or one equation, and not of the whole problem.
NO_SOLUTION = regex(
    r"\b(?:no (?:\w+ ){0,2}?solutions?|infinitely many (?:\w+ )?(?:solutions|answers|values)"
    r"|(?:more than one|multiple|many) (?:possible |valid )?(?:solutions?|answers?)"
    r"|inconsistent|contradictory|contradict each other|indeterminate|a contradiction)\b"
)
UNANSWERABLE = regex(
    # The first line only lets the search pass quickly over the inside of words.
    r"(?<![a-z](?!n['’]t))(?=[a-z])"
    r"(?:(?:n['’]t |not )(?:\w+ )?(?:enough|sufficient) (?:info|data|clues)\w*|no_unique_answer"
    r"|\b(?:no (?:unique|single|definit\w+|valid|consistent) (?:\w+ )?(?:answer|solution|value)"
    r"|no (?:number|values?|amounts?|counts?) (?:\w+ ){0,3}?satisf\w+ (?:all|every|both)"
    r"|leaves? (?:it|the \w+) open|not (?:fixed|pinned down) by"
    r"|could (?:be|have) any (?:number|value)|which is not (?:given|stated|specified)"
    rf"|(?:not|n['’]t) (?:have|lead to|yield|admit) an? (?:\w+ )?(?:answer|solution)"
    r"|un(?:answerable|solvable|determined)|under-? ?(?:determined|specified|constrained)"
    r"|ill-(?:posed|defined)|not (?:uniquely )?(?:solvable|determined|determinable)"
    r"|(?:answer|solution) is not unique"
    r"|(?:can ?not|can['’]t|could not) be (?:uniquely )?(?:determined|solved|answered|found)"
    r"|(?:we (?:can ?not|can['’]t|are unable to)|(?:impossible|not possible|no way) to)"
    r" (?:uniquely )?(?:determine|solve|find|answer|tell|know|say)"
    r"|(?:can ?not|can['’]t|unable to) (?:uniquely )?determine"
    r"|(?:insufficient|missing|need more)"
    r" (?:info|data|clues)\w*"
    r"|information (?:\w+ )?is (?:insufficient|missing|not (?:enough|suff\w+))"
    rf"|{_PROBLEM} (?:\w+ ){{0,3}}?(?:(?:is|are|seems?|be) (?:inconsistent|contradictory|flawed)"
    r"|contradict|has no (?:\w+ )?(?:solution|answer)|has infinitely many)"
    rf"|(?:mistake|error|inconsistency|contradiction|typo) in the (?:\w+ )?{_PROBLEM}))"
)

# The words that may stand before a number
INTRODUCERS = vocabulary(
    "is are was were mean meant be been being s equals equal = ≈ : → -> => ⇒ get gets got give"
    " gives gave giving yields yield yielding make makes made making has have had having leaves"
    " leaving left obtain obtains obtained become becomes became totals totaling totalling costs"
    " cost returns prints printed outputs output produces needs need takes took earn earns earned"
    " pay pays paid spend spends spent owns remain remains answer result say namely ist sind es"
    " est holds contains weighs own reads reaches form found counted behold ⟹ ≡"
)
INTRODUCING_PAIRS = frozenset(
    (verb, particle)
    for particle, verbs in {
        "to": "comes come came equal amounts amount simplifies evaluates reduces up out down"
        " rounds sum sums leads",
        "of": "one total answer result value output product sum remainder",
        "with": "left up go going",
        "at": "arrive arrives arrived arriving out peaks",
        "in": "results resulting result resulted",
        "as": "answer result factors written expressed out",
    }.items()
    for verb in verbs.split()
)
FILLERS = vocabulary(
    "about approximately approx roughly around nearly exactly precisely just only simply indeed"
    " actually really still now then therefore thus clearly probably likely definitely us you me"
    " them him her the a an that additional number product sum , $ € £ ¥ ₹"
)
OPERATORS = vocabulary(
    "plus minus times multiplied divided + − * × x / ÷ add adding added multiply multiplying"
    " subtract subtracting subtracted divide dividing carry carrying carried borrow mod modulo"
    " twice double triple thrice"
)
INFIX_OPERATORS = vocabulary("plus minus multiplied divided + * × ÷")
LABELS = vocabulary(
    "step steps equation equations eq case part problem question example exercise line figure"
    " scene act chapter guess attempt iteration method page error level rule python"
)
REJECTIONS = vocabulary("not reject rejecting exclude excluding discard discarding")
NEGATIONS = REJECTIONS | vocabulary("no t never nor cannot than unlike < > ≤ ≥ ≠ under above below")
PREPOSITIONS = vocabulary(
    "by from with for in on at of over after before per each every all those these between into"
    " within across among during under"
)
SUBORDINATORS = vocabulary(
    "because since as when after if given while whereas although though which where using"
    " assuming once unless ( including —"
)
CLAUSE_BREAKS = vocabulary(
    ", ; : so but then therefore thus hence means meaning ) gives leaves simplifies makes"
)
DOUBTS = vocabulary("maybe perhaps possibly either between somewhere possible")
MODALS = vocabulary("might could may")

# The words that may stand after a number
COMPARATIVES = vocabulary(
    "more less fewer older younger better higher lower taller shorter greater larger smaller short"
)
PARTS_OF_WORKING = vocabulary("equations variables unknowns steps methods clues iterations")
COUNTED_IN_PASSING = PARTS_OF_WORKING | vocabulary("of numbers cases options results friends")
VERBS = vocabulary("is was are equals gives has would does works")


def is_hypothetical(sentence: str) -> bool:
    if _SUPPOSITION.match(sentence):
        return True
    main = sentence.rpartition(" so ")[2].partition(" than ")[0]
    is_unreal = any(map(main.__contains__, ("would", "instead", "'d be", "’d be")))
    return is_unreal and bool(_CONDITION.search(main))
