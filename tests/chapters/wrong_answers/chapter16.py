WRONG_ANSWERS = {
    "linear-head": [("2 * ", "", "factor of 2"), (", -", ", ", "reaches the bias")],
    "vote": [("softmax(1)", "softmax(0)", "still the bug")],
}
