"""The last part of `make test-gpu`: the training step on the GPU beside the CPU."""

import torch

from tests.benchmarks.shapes import SHAPES
from tests.benchmarks.timing import ours, race

if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; median ms a step\n")
    print("| Shape | CPU | GPU | GPU, compiled |\n|---|---|---|---|")
    for name, shape in SHAPES.items():
        setting = shape.build()
        ms = race(
            {
                "CPU": ours(*setting, "long run"),
                "GPU": ours(*setting, device="cuda"),
                "GPU, compiled": ours(*setting, "compiled", device="cuda"),
            }
        )
        print(f"| {name} |", *(f"{value:.1f} |" for value in ms.values()), flush=True)
