WRONG_ANSWERS = {
    "paper-gru": [
        ("(1 - g1) * h + g1 * new", "g1 * h + (1 - g1) * new", "admits"),
        ("w @ torch.cat([g2 * h, x])", "g2 * (w[:, :4] @ h) + w[:, 4:] @ x", "before the product"),
    ],
    "candidate-pairs": [("[left, right]", "[right, left]", "last group")],
}
