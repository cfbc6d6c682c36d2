WRONG_ANSWERS = {
    "selective": [(">=", ">", "exactly at"), ("right[kept]", "(right & kept)", "among the kept")],
    "training-rows": [
        ("~", "", "held-out rows"),
        ("labels.unique()[:count]", "torch.arange(count)", "gaps"),
    ],
}
