import pytest

from pomoscope.errors import PomoscopeError
from pomoscope.training.loop import learning_rate
from pomoscope.training.recipe import load_recipe, preset_names


def test_the_papers_recipes_state_batch_and_accumulation():
    dtf, iia = load_recipe("dtf"), load_recipe("iia")
    assert (dtf.batch, dtf.effective_batch, dtf.lr, dtf.beta1, dtf.close_mosaic) == (16, 64, 0.00125, 0.9, 10)
    assert (iia.batch, iia.effective_batch, iia.lr, iia.beta1, iia.patience) == (2, 64, 5e-5, 0.937, 20)


@pytest.mark.parametrize("name", preset_names())
def test_changes_replace_a_presets_values(name):
    assert load_recipe(name, epochs=3, batch=None).epochs == 3
    assert load_recipe(name, epochs=3, batch=None).batch == load_recipe(name).batch


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_starts_from_a_preset(tmp_path, encoding):
    (path := tmp_path / "mine.yaml").write_text("base: iia\r\n\r\nLR: 1e-3\r\n", encoding=encoding)
    assert load_recipe(path) == load_recipe("iia", lr=0.001)


def test_a_recipe_as_people_type_it(tmp_path):
    text = "Base: IIA\nepochs:\t010\nlr:\xa00,001\nFinal lr: .5\nkeep: Last\npatience: null\neffective-batch: None\n"
    (path := tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    recipe = load_recipe(path)
    assert (recipe.batch, recipe.epochs, recipe.lr, recipe.final_lr, recipe.keep) == (2, 10, 0.001, 0.5, "last")
    assert (recipe.patience, recipe.effective_batch) == (None, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lr0: 0.1", "lr0"),
        ("imgsz: 250", "multiple of 32"),
        ("epoch_size: 1,000", "epoch_size"),
        ("lr: 0.1\nlr: 0.2", "twice"),
        ("lr: 0.1\nLR: 0.2", "twice"),
        ("lr: .inf", "lr"),
        ("base: mine.yaml", "base"),
        ("- 1", "not a recipe"),
        ("", "not a recipe"),
        ("lr: !!python/object/apply:os.getpid []", "not a recipe"),
    ],
)
def test_a_bad_recipe_is_refused_by_name(tmp_path, text, cause):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(PomoscopeError, match=f"mine.yaml.*{cause}"):
        load_recipe(path)


def test_the_rate_warms_up_from_zero_and_never_passes_the_recipes():
    recipe = load_recipe("iia")
    rates = [learning_rate(recipe, tenth / 10) for tenth in range(1001)]
    assert rates[0] == 0
    assert rates.index(max(rates)) == 80
    assert max(rates) <= recipe.lr
    assert rates[-1] == pytest.approx(recipe.lr * recipe.final_lr)
