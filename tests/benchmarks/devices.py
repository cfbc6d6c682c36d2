"""Part of `make test-gpu`: the training step on the GPU, beside the peers and the CPU."""

import torch

from tests.benchmarks import peers
from tests.benchmarks.shapes import SHAPES
from tests.benchmarks.timing import ours, race


def contenders(shape):
    setting = SHAPES[shape].build()
    return {
        "CPU": ours(*setting, "long run"),
        "higher": peers.contender(peers.higher_backward, *setting, "cuda"),
        "vmap": peers.contender(peers.vmap_backward, *setting, "cuda"),
        **{mode: ours(*setting, mode, "cuda") for mode in ("short run", "long run", "compiled")},
    }


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; median ms a step\n")
    print(
        "| Shape | CPU | higher | vmap | Short run | CUDA graph | Compiled |\n" + "|---" * 7 + "|"
    )
    for name in SHAPES:
        print(f"| {name} |", *(f"{ms:.1f} |" for ms in race(contenders(name)).values()), flush=True)
