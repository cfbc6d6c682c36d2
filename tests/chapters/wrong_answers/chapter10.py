WRONG_ANSWERS = {
    "rewards-to-go": [
        ("discount * ", "", "Discount"),
        ("* sums[..., t + 1]", "* rewards[..., t + 1]", "whole sum"),
        ("rewards.clone()", "rewards", "copy"),
    ],
    "policy-gradient-loss": [
        ("return -(", "return (", "must fall"),
        (".sum(-1)", ".mean(-1)", "coordinates"),
        ("running.sum((1, 2))", "running[0].numel()", "really taken"),
    ],
    "natural-step": [
        ("2 * max_kl", "max_kl", "half"),
        ("torch.linalg.solve(fisher, gradient)", "gradient", "plain gradient"),
        ("return -", "return ", "uphill"),
    ],
}
