WRONG_ANSWERS = {
    "late-labels": [("[x, late]", "[x, labels]", "own label")],
    "divergence": [(" - 0.5", "", "must give 0"), (".sum()", ".mean()", "do not average")],
}
