from pomoscope.datasets.categories import describe
from pomoscope.diseases import DISEASES
from pomoscope.report.palette import disease_colour


def test_every_disease_has_both_languages_and_a_key_of_its_own():
    for disease in DISEASES.values():
        assert disease.title.keys() == disease.description.keys() == disease.next_step.keys() == {"en", "zh"}
        assert disease.confused_with.keys() == ({"en", "zh"} if disease.organ else set())
        assert disease.organ in (None, *disease.organs)
    assert len({disease.key for disease in DISEASES.values()} - set("dklxz")) == len(DISEASES)


def test_every_alias_leads_to_its_disease():
    for disease in DISEASES.values():
        names = disease.name, *disease.aliases, *disease.title.values()
        assert {describe(name).disease for name in names} == {disease.name}
    assert describe("苹果黑星病").disease == "scab"


def test_a_users_own_disease_never_has_a_listed_ones_colour():
    own = {disease_colour(f"disease_{number}") for number in range(200)}
    assert len(own) > 5 and own.isdisjoint(disease.colour for disease in DISEASES.values())
