WRONG_ANSWERS = {
    "losses-from-rewards": [
        ("best_return - returns", "-returns", "negative"),
        ("best_return - returns", "returns.abs()", "absolute"),
        ("best_return - returns", "returns.max() - returns", "declared"),
    ],
    "index-surrogate": [
        ("* log_p", "* log_p.detach()", "no path"),
        ("(weights * ", "(", "Weigh"),
        ("(surplus * ", "(surplus / costs.std(1, keepdim=True) * ", "standardise"),
        (").sum()", ").mean()", "Sum over"),
    ],
    "windy-family": [
        (" + tasks)", ")", "wind is missing"),
        (".clamp(-1, 1)", "", "Clip"),
        ("-states.norm", "states.norm", "minus"),
        ("-states.norm(dim=-1)", "-states.norm(dim=-1, keepdim=True)", "shape"),
        ("best_return = 0.0", "best_return = None", "best_return"),
    ],
}
