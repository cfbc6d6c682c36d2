WRONG_ANSWERS = {
    "transformed-gradient": [
        ("/ (1 + loss)", "* loss.log1p()", "slope"),
        ("(1 + loss)", "loss", "ln L"),
    ],
    "round-scales": [
        ("(lr * curvatures)", "curvatures", "rate"),
        ("* curvatures", "* curvatures.sqrt()", "root"),
    ],
    "adam-first-step": [("-lr", "lr", "uphill"), (".sqrt()", "", "root")],
}
