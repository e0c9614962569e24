import random
import re
from pathlib import Path

import pytest

from sms_trainer.starter import generator
from sms_trainer.starter.generator import Example, generate


@pytest.fixture(scope="module")
def examples() -> list[Example]:
    return list(generate(seed=1, copies=2))


def fill(template: str, region: str = "us", seed: int = 0, language: str = "en") -> str:
    return generator._Message(random.Random(seed), generator._region(language, region), template).fill(
        template
    )


def test_the_seed_decides_the_corpus(examples: list[Example]) -> None:
    assert list(generate(seed=1, copies=1)) == examples[::2]
    assert list(generate(seed=2, copies=1)) != examples[::2]


def test_templates_are_numbered_and_labelled_by_their_file(examples: list[Example]) -> None:
    assert [example.template for example in examples] == [n // 2 for n in range(len(examples))]
    assert all(example.topic.startswith("spam-" if example.spam else "ham-") for example in examples)
    assert 0.4 < sum(example.spam for example in examples) / len(examples) < 0.6


def test_every_template_fills_in_each_of_its_regions() -> None:
    for path, regions, template in generator._templates():
        for region in regions:
            assert not re.search(r"[{}]", fill(template, region, language=path.parent.name)), template


def test_line_breaks_are_real(examples: list[Example]) -> None:
    assert any("\n" in example.text for example in examples)
    assert not any("\\n" in example.text for example in examples)


def test_no_template_is_repeated() -> None:
    templates = [template for _, _, template in generator._templates()]
    assert len(set(templates)) == len(templates)


def test_every_file_says_who_wrote_it() -> None:
    for path in (Path(generator.__file__).parent / "templates").glob("*/*.txt"):
        assert path.read_text(encoding="utf-8").startswith("# Model-written and model-labelled")


@pytest.mark.parametrize("seed", range(10))
def test_a_brand_agrees_with_its_domain(seed: int) -> None:
    domain, first, second = fill("{domain},{bank},{bank}", "uk", seed).split(",")
    assert first == second
    assert domain.startswith(first.lower())


def test_a_brand_that_is_spelt_out_sets_the_domain() -> None:
    assert fill("USPS {domain}") == "USPS usps.com"


def test_runs_ranges_and_nested_choices() -> None:
    assert re.fullmatch(r"\d{6} 0[1-9] ([a-z]{3}|7)", fill("{d6} {01-09} {{a3}|{7-7}}"))


def test_an_unknown_slot_is_an_error() -> None:
    with pytest.raises(KeyError, match="nonesuch"):
        fill("{nonesuch}")
