WRONG_ANSWERS = {
    "prototype-logits": [("return -", "return ", "minus"), (".mean(0)", ".sum(0)", "sums")],
    "vote": [("softmax(1)", "softmax(0)", "still the bug")],
}
