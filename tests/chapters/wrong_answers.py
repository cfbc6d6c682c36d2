"""Plausible mistakes, which the exercises' checks must reject. Every exercise needs one or more.

An exercise's name maps to a list of edits to its solution, each a tuple of: text that occurs once
in the solution, what a mistaken reader writes there, and words that the check must then say.
"""

WRONG_ANSWERS = {
    "pick-drawings": [
        ("order[shots : shots + queries]", "order[:queries]", "leaks"),
        ("torch.randperm(available)", "torch.arange(available)", "random"),
    ],
    "class-means": [("-torch", "torch", "minus"), ("query_x, means", "means, query_x", "a row")],
    "interval": [
        (" / len(values) ** 0.5", "", "single episodes"),
        ("1.96 * ", "", "68%"),
        (" ** 0.5", "", "square root"),
    ],
    "paired-interval": [
        (
            "gaps.std(ddof=1)",
            "(first.var(ddof=1) + second.var(ddof=1)) ** 0.5",
            "independent",
        ),
    ],
    "meta-gradient": [
        (", create_graph=True", "", "first-order"),
        ("theta - inner_lr", "theta + inner_lr", "uphill"),
        ("query_loss(adapted)", "support_loss(adapted)", "query loss"),
    ],
    "resting-point": [("q**2", "q", "first-order"), (" ** steps", "", "power")],
    "reptile-update": [("theta + ", "theta - ", "away"), (".mean(0)", ".mean()", "axis 0")],
    "safe-entropy": [
        ("logits.log_softmax(-1)", "logits.softmax(-1).log()", "NaN"),
        ("logits.log_softmax(-1)", "logits.softmax(-1).mean(0).log()", "mean prediction"),
    ],
    "taml-objective": [
        (" - weight", " + weight", "sign"),
        ("mc.entropy(before)", "mc.entropy(before.detach())", "detached"),
    ],
    "shuffled-loss": [
        (".mean()", ".sum(-1).mean()", "add them up"),
        ("-logits", "logits", "minus"),
    ],
}
