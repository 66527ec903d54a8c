from pomoscope.datasets.categories import describe
from pomoscope.diseases import DISEASES


def test_every_disease_has_both_languages_and_a_key_of_its_own():
    for disease in DISEASES.values():
        assert disease.title.keys() == disease.description.keys() == disease.next_step.keys() == {"en", "zh"}
        assert disease.confused_with.keys() == ({"en", "zh"} if disease.organ else set())
        assert disease.organ in (None, *disease.organs)
    assert len({disease.key for disease in DISEASES.values()} - set("dklxz")) == len(DISEASES)


def test_every_alias_leads_to_its_disease():
    for disease in DISEASES.values():
        assert {describe(name).disease for name in (disease.name, *disease.aliases)} == {disease.name}
