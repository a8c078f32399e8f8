import pytest

from core.concepts.concept import PRESETS, Concept, all_concepts, delete_concept, save_concept
from core.concepts.settings import ConceptSettings
from core.support.errors import InputError
from core.support.files import state_folder

MEASLES = Concept("Measles", "a rash", ("measles", 'röteln "x"'), ("flu",))


def test_a_saved_concept_is_found_in_any_case_then_replaced_and_deleted():
    save_concept(MEASLES)
    assert ConceptSettings(concept="MEASLES").resolved_concept() == MEASLES
    save_concept(Concept("measles", "", ("rash",), ()))
    assert list(all_concepts()) == [*PRESETS, "measles"]
    delete_concept("Measles")
    assert all_concepts() == PRESETS


def test_typed_words_replace_one_side_of_a_named_concept():
    assert ConceptSettings(concept="c2", positive="a").resolved_concept().negative[1] == "reflux"
    assert ConceptSettings(positive="a").resolved_concept().negative == ()


def test_a_misspelt_name_gets_a_suggestion():
    save_concept(MEASLES)
    with pytest.raises(InputError, match="Did you mean 'Measles'"):
        ConceptSettings(concept="measels").resolved_concept()


@pytest.mark.parametrize(("name", "words"), [("c1", ("flu",)), (" ", ("flu",)), ("empty", ())])
def test_presets_and_empty_concepts_are_not_saved(name, words):
    with pytest.raises(InputError):
        save_concept(Concept(name, "", words, ()))


def test_a_preset_is_not_deleted():
    with pytest.raises(InputError, match="preset"):
        delete_concept("c3")


@pytest.mark.parametrize("content", ["[concepts", "format = 2", "concepts = 3"])
def test_an_unreadable_store_is_named_and_never_overwritten(content):
    save_concept(MEASLES)
    (file := state_folder() / "concepts.toml").write_text(content)
    with pytest.raises(InputError, match=r"concepts\.toml"):
        save_concept(MEASLES)
    assert file.read_text() == content
    assert ConceptSettings().resolved_concept() == PRESETS["C1"]
