"""Search terms for someone who has no list: a concept's diseases, and what goes with them."""

from collections.abc import Sequence
from itertools import zip_longest

from core.concepts.concept import PRESETS, Concept
from core.concepts.knowledge import english_name, listed
from core.embeddings.glossary import translations
from core.embeddings.languages import language_of
from core.embeddings.tokens import LANGUAGES, split_words

_OWN_WORD = "a word of the concept"

Proposal = tuple[str, str]
"""A term, and the reason for it."""


def language_for(concept: Concept, geo: str | None) -> str:
    """The language of the concept's words or, if they may be English, that of the place."""
    spoken = language_of(concept.positive)
    if not geo:
        return spoken
    from babel.languages import get_official_languages

    codes = get_official_languages(geo[:2], de_facto=True)
    local = [LANGUAGES.get(code.partition("_")[0].replace("nb", "no"), "none") for code in codes]
    if spoken in local or not local:
        return spoken
    # A word such as 'gripe' or 'grippe' belongs to several languages.
    return local[0] if spoken == "english" or len(concept.positive) == 1 else spoken


def proposed_terms(concept: Concept, language: str) -> tuple[dict[str, str], list[str]]:
    """Each term with the reason for it, the most useful first, and warnings of what is lacking."""
    phrases = [" ".join(words).replace("#", "") for words in split_words(concept.positive)]
    meanings = {phrase: english_name(phrase, language) for phrase in phrases if phrase}
    is_preset = concept in PRESETS.values()
    known = [phrase for phrase, english in meanings.items() if english in listed("signs")]
    diseases = known or ([] if is_preset else list(meanings)[:1])
    lists = [_about(phrase, meanings[phrase], language) for phrase in diseases]
    # The rest of a preset, such as 'gp' and 'hospital', is context that nobody need collect.
    if not is_preset or not diseases:
        lists.append([(_local(*pair, language), _OWN_WORD) for pair in meanings.items()])
    terms: dict[str, str] = {}
    for term, reason in _by_turns(lists):
        terms.setdefault(term, reason)
    warnings = []
    if not translations(language):
        warnings.append("There is no glossary for this language. Write the concept in it.")
    if len(meanings) == 1 and not (known and translations(language)):
        warnings.append(f"For more terms, add the symptoms of {phrases[0]} to the positive words.")
    return terms, warnings


def signs_of(disease: str, language: str) -> list[str]:
    """What else people search for when they have it. Empty for a disease or language we lack."""
    signs = listed("signs").get(english_name(disease.lower(), language), ())
    return [_local(sign, sign, language) for sign in signs if translations(language)]


def _about(phrase: str, english: str, language: str) -> list[Proposal]:
    """The questions about one disease, and its signs."""
    name = _local(phrase, english, language)
    patterns = listed("patterns").get(language, ())
    asked = [(pattern.format(name), f"asks about {name}") for pattern in patterns]
    asked.insert(1, (name, _OWN_WORD))
    return _by_turns([asked, [(sign, f"goes with {name}") for sign in signs_of(phrase, language)]])


def _by_turns(lists: Sequence[Sequence[Proposal]]) -> list[Proposal]:
    return [each for turn in zip_longest(*lists) for each in turn if each]


def _local(phrase: str, english: str, language: str) -> str:
    """The phrase as typed, unless it is English and the glossary has it in `language`."""
    forms = translations(language).get(english, [phrase])
    return phrase if language == "english" or phrase in forms else forms[0]
