WRONG_ANSWERS = {
    "reinforce-loss": [
        ("-(reward", "(reward", "minus sign"),
        (" - baseline", "", "baseline"),
        (".log_softmax(1)", "", "log_softmax"),
    ],
    "exploring-weight": [
        ("pi / mixture", "mixture / pi", "upside down"),
        (" / len(pi)", "", "shares"),
    ],
    "size-front": [("-model[1]", "model[1]", "one size"), ("score >", "score >=", "just as good")],
}
