WRONG_ANSWERS = {
    "draw-images": [("permute(0, 3, 1, 2)", "reshape(-1, 3, 4, 4)", "scrambled")],
    "fade": [("mean(1,", "mean(0,", "axis 1")],
}
