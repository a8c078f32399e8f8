"""Words that hint at what a column holds, in the languages that bulletins come in.

A table's shape is found from its content. These only settle what content cannot.
"""

import re
import unicodedata
from functools import lru_cache

from core.support.text import without_accents


def folded(text: str) -> str:
    """Normalise case and spacing, so that a text can be compared with what a user typed."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def squeezed(text: str) -> str:
    """Lower-case letters and digits alone, without accents: 'Année ISO' is 'anneeiso'."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


class Hint:
    def __init__(self, pattern: str) -> None:
        self.pattern = without_accents(pattern)

    def __call__(self, heading: str) -> bool:
        return _matches(self.pattern, heading[:200])


@lru_cache(2**14)
def _matches(pattern: str, heading: str) -> bool:
    """The result is cached, since each region of a file asks about the same headings."""
    return re.fullmatch(pattern, squeezed(heading)) is not None


def _period(words: str) -> Hint:
    kind = (
        "(iso|mmwr|cdc|epi[a-z]*|calendar|kalender|melde|report(ing)?|surveillance|start"
        "|num(ero)?(de)?)?"
    )
    return Hint(f"{kind}({words})(no|nr|num|number|nummer|name|ofyear|iso|epi[a-z]*)?")


_WEEKS = "week|wk|woche|kw|semaine|semana|se|settimana|veck[ao]|uke|uge|viikko|tydzien|tyden"
_MONTHS = "month|mon|monat|mois|mes|mese|maand|manad"

YEAR = _period(
    "year|yr|jahr|annee|an|ano|anio|anno|jaar|ar|rok|vuosi|yıl|ev|tahun|год|рік|ετος|年[份度]?|연도|년|년도"
)
WEEK = _period(
    f"{_WEEKS}|hafta|het|saptamana|tjedan|minggu|неделя|тиждень|εβδομαδα|[週周]次?|주|주차"
)
MONTH = _period(f"{_MONTHS}|miesiac|ay|месяц|місяць|月份?|월")
DAY = _period("day|tag|jour|dia|giorno|dag|день|日|일")
TIME = Hint(
    f"(.*(date|datum|fecha|time|period|week|month|year|дата|период|日付|日期|날짜).*|data|ds"
    f"|{YEAR.pattern}|{MONTH.pattern}|{WEEK.pattern}|{DAY.pattern})"
)
OF_WEEKS = Hint(f".*(week|woche|semaine|semana|settimana).*|{WEEK.pattern}")
OF_MONTHS = Hint(f".*(month|monat).*|{MONTH.pattern}")
WEEK_START = Hint(".*(start|begin|commenc|debut|inicio|inizio).*|sdate|from|von|wc")
WEEK_END = Hint(".*(ending|ended|end(date|day|of|datum)).*|.*ende?|.*fin(de.*)?|edate|to|bis|we")
ISO_WEEKS = Hint(".*iso(week|year|sdate).*|.*(week|year|semaine)iso|.*kalenderwoche.*|kw")
MMWR_WEEKS = Hint(".*(mmwr|epiweek|cdcweek|weightedili|ilitotal|regiontype|semanaepi).*|se")

INDEX = Hint(r"|unnamed\d+|index(level\d+)?|x|row|u?id")
ISSUED = Hint(
    "(date(of)?)?(issued?|retrieved|download(ed)?|released?|(data|reported|known)?asof|version"
    "|vintage|snapshot|published|publication|(last)?updated?|datenstand)(date|time|week|on|at)?"
    "|sample|report(ed)?(date|time|day|on|at)|date(of)?report(ed)?"
)
REPORT_WEEK = Hint("(report|notif)[a-z]*week|week(of)?(report|notif)[a-z]*")
SAMPLED = Hint("(date)?(retriev|download|sample).*")
DELAY = Hint("(report(ing)?)?(delay|lag)(in)?(days?|weeks?)?")
DELAY_UNIT = Hint("d|w|days?|weeks?")
UNFINISHED = Hint("(is)?(partial|incomplete)(data)?[xy\\d]*")
TERM = Hint("(search)?(term|query|keyword|phrase|ngram|word|topic|article|page|title)s?(name)?")
_NAMING = r"\d?((name|code|id|value|fips|abbr|abbreviation)\d*)?"
COUNTRY = Hint(f"(country(region)?|nation){_NAMING}")
LOCALITY = Hint(
    f"(county|city|district|municipality|municipio|borough|lga|dma|subregion2){_NAMING}"
)
AREA = Hint(
    "(sub|hhs|health)?(region|state|area|location|geo|geography|jurisdiction|province(state)?|place"
    "|fips|estado|uf|provincia|bundesland|prefecture|departamento|departement|ou"
    f"|org(anisation)?unit){_NAMING}"
    f"|{COUNTRY.pattern}|{LOCALITY.pattern}"
)
ALIAS = Hint(r".*(name|nome?|nombre|code|codigo|abbr[a-z]*|iso)\d*")
FIPS = Hint(".*fips.*|location")
"""A column in which two digits are a US state. The CDC's hubs call theirs 'location'."""
LEVEL = Hint("(geo[a-z]*|region|area|location|admin)(type|level|resolution)|level")
POPULATION = Hint(r"(total)?pop(ulation|ulacao|estimate)?\d*|poblacion|einwohner|bevolkerung")
TOTAL = Hint(
    "(grand)?totale?s?|all(ages|areas|regions|states|counties|sites|groups)?|overall|alla[a-z]{5,}"
    "|alle|(ins)?gesamt|totaal|tous|todos|kaikki[a-z]*|00"
)
UNIT = Hint("units?(ofmeasure)?")
GENERIC = Hint(r"|value|val|observation|count|rate|signal|y|column\d+")
"""A heading that does not say what its numbers are."""
VALUE = Hint("value|hits|views|pageviews|count|frequency|volume|interest|score")
MEASURE = Hint(
    f".*(queries|searches|requests|impressions|запрос|показ|検索|搜索|검색).*|{VALUE.pattern}"
)
"""A heading that says what was counted of a query, but not which query."""
DENOMINATOR = Hint("totalpatients|numpatients|denominator")
SUMMARY = Hint(f"(grand|sub)?(total|sum|mean|average|median|all|gesamt).*|{TOTAL.pattern}")
COORDINATE = Hint("lat|long?|lng|.*(latitude|longitude)")

HEADLINE_RATES = (
    Hint("(percent)?weightedili|wili"),
    Hint("(percent)?unweightedili"),
    Hint("value|rate|incidence|incidenza|incidencia|inzidenz|inc100|ili|ilirate"),
)
"""The column that a surveillance file is about, most telling first."""
RATE = Hint(r".*(rate|inciden|inzidenz|per\d{3}).*")
SUPPORTING = Hint(".*(numerator|denominator|population|cases|count|patients|providers|order).*")
REFERENCE = Hint(
    r".*(low|lower|(?<!gro)up|upper|high|[lu]c[il])(bound|limit|c[il]|conf.*|rate|\d)*"
    f"|.*(threshold|baseline).*|{POPULATION.pattern}"
)
"""An end of a confidence interval, or a figure that the series is compared with."""


# The columns of a line list.
IDENTITY = Hint(
    "(case|patient|person)(id|ref)|(patient|first|last|full|sur|given|family)name|dob|mrn"
    "|dateofbirth|birthdate|nhs(no|number)"
)
PERSONAL = Hint(
    "age(in)?(years?|yrs|group|band|cat)?|edad|idade|alter|sexo?|gender|geschlecht|outcome"
    "|post(al)?code|zip(code)?|plz"
)
COUNTED = Hint(
    "n|y|val|w?ili|observation|num[a-z]*|.*(value|cases|casos|count|total|rate|inciden|percent|pct"
    "|anzahl|antal|falle|deaths|admissions|visits|tests|hits|views)(?<!ctvalue)(?!r?y|tatus).*"
)
DATE = Hint(".*(date|datum|fecha).*|(dt|data)[a-z]*")
BIRTH = Hint(".*(birth|nasc|nacim|geburt|naissance).*|dob")
NOTIFIED = Hint(f".*(report|notif|receiv|regist|entered|digita|melde|confirm).*|{ISSUED.pattern}")
CASE_DATES = (
    Hint(".*(onset|sympto|sinto|sinpri|erkrank|illness).*"),
    Hint(".*(spec|earliest|collect|sample|swab|test|diagnos|episode|event|reference).*|date"),
    Hint(".*(admi|hospital|visit|consult).*"),
    Hint(".*notif.*"),
    NOTIFIED,
)
"""The date to count a case by, closest to its illness first."""

NEW = Hint(
    "(new(cases|deaths|adm|conf|hosp|pos|inf)|daily|weekly|monthly|inciden).*|.*(nuevos|novos).*"
)
CUMULATIVE = Hint(".*(cumul|kumul|acumul|todate|ytd|runningtotal).*|cum[a-z]+|.*cum")
STOCK = Hint(
    ".*(occup|census|beds|inpatients|inhospital|inicu|current|(?<!re)active|prevalen|average|avg).*"
)
"""A count of the people in some state on a day, which must not be summed over days."""
_LEFTOVER = Hint("|unknown.*|other.*|missing|na|unassigned|unspecified|not(stated|known|specified)")


def merit(text: str) -> int:
    """How good an example a label or a heading makes: totals and new cases are the best."""
    return TOTAL(text) + NEW(text) - _LEFTOVER(text) - CUMULATIVE(text)
