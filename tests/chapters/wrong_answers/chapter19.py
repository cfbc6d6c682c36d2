WRONG_ANSWERS = {
    "paired-gain": [("std(ddof=1)", "std()", "ddof=1"), ("0.975", "0.95", "each tail")],
    "verdict": [
        ("gain - width > 0", "abs(gain) - width > 0", "A sure loss"),
        ("gain + width >= claimed", "gain >= claimed", "reaches the claim"),
    ],
}
