WRONG_ANSWERS = {
    "ndcg": [("2.0**grades - 1", "grades", "gain"), ("(-scores)", "scores", "highest")],
    "pair-loss": [
        ("-gaps", "gaps", "wrong order"),
        (" > ", " >= ", "Equal"),
        (".mean()", ".sum()", "mean"),
    ],
    "leaf-value": [("-slopes", "slopes", "higher score"), (" + l2", "", "penalty")],
}
