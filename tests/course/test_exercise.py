import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from metacourse.course.exercise import check, checker, expect, grade, require

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@checker("test-halve")
def check_halve(halve):
    x = torch.tensor([2.0, 6.0])
    expect(halve(x), torch.tensor([1.0, 3.0]), {"You doubled it.": torch.tensor([4.0, 12.0])})


@checker("test-nested")
def check_nested(answer):
    expect(answer(), ({"w": torch.ones(2)}, [0.5, 2], "left"))


@checker("test-random")
def check_random(draw):
    require(draw().item() < 2, "Stay below 2.")


@pytest.mark.parametrize(
    "answer",
    [
        lambda x: x.to(DEVICE) / 2,
        lambda x: x.double().requires_grad_() / 2,
        lambda x: x.numpy() / 2,
        lambda x: [1, 3],
    ],
)
def test_a_right_answer_is_accepted_in_any_form(answer):
    assert grade("test-halve", answer).status == "correct"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda x: x * 2, "You doubled it."),
        (lambda x: x - 1, "Expected 3 at index [1], but got 5."),
        (lambda x: x * np.nan, "got nan"),
        (lambda x: x[None] / 2, "Expected shape (2,), but got (1, 2)."),
        (lambda x: "half", "got a str"),
        (lambda: 1, "raised TypeError"),
        (torch.ones(2), "without calling it"),
    ],
)
def test_a_wrong_answer_is_told_what_is_wrong(answer, words):
    status, message = grade("test-halve", answer)
    assert status == "not yet"
    assert words in message


def test_an_exception_is_traced_to_the_readers_line():
    def halve(x):
        return torch.nn.functional.softmax(x, dim=7)

    message = grade("test-halve", halve).message
    assert "IndexError" in message
    assert message.endswith("return torch.nn.functional.softmax(x, dim=7)")


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ([{"w": [1, 1]}, torch.tensor([0.5, 2]), "left"], "Well done"),
        (({"b": [1, 1]}, [0.5, 2], "left"), "the keys ['w']"),
        (({"w": [1, 1]}, [0.5], "left"), "Expected 2 values"),
        (({"w": [1, 1]}, [0.5, 3], "left"), "Expected 2, but got 3"),
        (({"w": [1, 1]}, [0.5, 2], "right"), "'right' is not the answer"),
        (torch.tensor(1.0), "Expected 3 values"),
    ],
)
def test_nested_results_are_compared_part_by_part(result, words):
    assert words in grade("test-nested", lambda: result).message


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.recursive(st.none() | st.floats() | st.text(max_size=3), st.lists, max_leaves=5))
def test_no_result_makes_a_check_raise(result):
    for name in ("test-nested", "test-random"):
        assert grade(name, lambda: result).status in ("not yet", "not attempted")


def test_a_check_is_repeatable_and_leaves_the_random_numbers_alone():
    draws = []
    for seed in (1, 2):
        state = torch.manual_seed(seed).get_state()
        grade("test-random", lambda: draws.append(torch.rand(())) or draws[-1])
        assert torch.equal(torch.get_rng_state(), state)
    assert draws[0] == draws[1]


def test_a_stub_is_not_attempted(capsys):
    def halve(x): ...

    assert check("test-halve", halve) is None
    assert "test-halve: not attempted" in capsys.readouterr().out


def test_an_unknown_or_repeated_name_is_an_error():
    with pytest.raises(ValueError, match="No exercise is called 'nothing'"):
        check("nothing", abs)
    with pytest.raises(ValueError, match="Two exercises"):
        checker("test-halve")(lambda answer: None)
