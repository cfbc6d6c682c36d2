"""The one plot style of the course, and the colour of each method."""

import re
import zlib

import matplotlib.pyplot as plt

# Okabe and Ito's palette, which readers with the common kinds of colour blindness can tell apart.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
ORANGE, PURPLE, SKY = "#E69F00", "#CC79A7", "#56B4E9"

METHOD_COLOURS = {
    "MAML": BLUE,
    "first-order MAML": SKY,
    "Reptile": GREEN,
    "entropy TAML": VERMILION,
    "entropy maximisation": ORANGE,
    "MAML+L2": PURPLE,
    "zero head": "#661100",
    # The rest are mostly Paul Tol's. Figures with many methods also name each one or mark it.
    "Theil": "#EE3377",
    "GE(0)": "#33BBEE",
    "GE(2)": "#CC3311",
    "GE(c)": "#2F2080",
    "Atkinson": "#009988",
    "Gini": "#EE7733",
    "variance of logs": "#7744BB",
    "Meta-SGD": "#228833",
    "Meta-LSTM": "#997700",
    "Meta-SGD + Theil": "#77BB66",
    "Meta-LSTM + Theil": "#DDAA33",
    "GRE-METL": "#AA3377",
    "DEnc-ADec": "#117777",
    "random search": "#4477AA",
    "LambdaMART": "#44BB99",
    "Prototypical Networks": "#004488",
    "Matching Networks": "#BB5566",
    "Relation Network": "#6699CC",
    "Siamese network": "#8C6D31",
    "graph network": "#5AAE61",
    "MANN": "#994455",
    "Memory Module": "#0099AA",
    "Meta Networks": "#CC9900",
    "SNAIL": "#762A83",
    "Neural Statistician": "#1B7837",
    "LLAMA": "#B35806",
    "fine-tuning": "#8F8F8F",
    "upstream order": "#888888",
    "nearest neighbours": "#7A6A53",
    "neural ranker": "#696969",
    "baseline": "#666666",
    "no scales": "#555555",
    "nearest neighbour": "#444444",
    "joint training": "#777777",
    "from scratch": "#999999",
    "pretraining": "#5C5C5C",
    "random": "#A0A0A0",
    "oracle": "#000000",
    "chance": "#AAAAAA",
}
# From Paul Tol's muted palette, so that a new method never looks like one of those above.
_SPARE_COLOURS = ("#332288", "#117733", "#999933", "#882255", "#44AA99", "#AA4499")

_ALIASES = {"controller": "GRE-METL", "random ranker": "chance", "no image": "chance"}
_ALIASES |= dict.fromkeys(["nearest class mean", "pixels"], "nearest neighbour")
_ALIASES |= {"our own": "Prototypical Networks", "untrained encoder": "from scratch"}
_ALIASES |= {"MAML at α = 0.01": "MAML"}
_MODEL = re.compile(
    r" \+ (LambdaMART|DEnc-ADec|neural ranker)$"
)  # a method keeps its colour on each


def colour(method_name: str, otherwise: str | None = None) -> str:
    """The method's colour in every figure. Case, spaces and punctuation do not matter.

    A name outside `METHOD_COLOURS` gets `otherwise`, or else always the same spare colour, which
    another such name may share.
    """
    method_name = _MODEL.sub("", method_name)
    key = _plain(_ALIASES.get(method_name, method_name))
    for name, its_colour in METHOD_COLOURS.items():
        if _plain(name) == key:
            return its_colour
    return otherwise or _SPARE_COLOURS[zlib.crc32(key.encode()) % len(_SPARE_COLOURS)]


def _plain(name: str) -> str:
    return re.sub(r"-(?!\d)|[^\w-]", "", name.casefold().replace("−", "-"))  # keeps a minus sign


def use_style() -> None:
    """Give every later figure the course's look."""
    # Loading the backend is what makes a notebook show a bare `Figure` as a picture.
    plt.switch_backend(plt.get_backend())
    plt.style.use(
        {
            "figure.figsize": (7.0, 3.4),
            "figure.dpi": 100,
            "figure.facecolor": "white",  # opaque, so that dark text shows in a dark theme too
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.facecolor": "white",
            "axes.prop_cycle": f"cycler(color={[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY]})",
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "axes.axisbelow": True,
            "grid.color": "#E5E5E5",
            "lines.linewidth": 2,
            "errorbar.capsize": 3,
            "legend.frameon": False,
            "image.cmap": "cividis",
        }
    )
