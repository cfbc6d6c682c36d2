WRONG_ANSWERS = {
    "draw-images": [("permute(0, 3, 1, 2)", "reshape(-1, 3, 4, 4)", "scrambled")],
    "expose": [("(1, 2, 3)", "(0, 2, 3)", "batch norm"), (" + 1e-6", "", "0 by 0")],
}
