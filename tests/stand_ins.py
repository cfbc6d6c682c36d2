"""Built-in data under the names that the shipped studies use, so that they build anywhere."""

import metacourse as mc

STAND_INS = {
    "omniglot": mc.tasks.glyphs,
    "mini_imagenet": lambda size=0, augment=0, **options: mc.tasks.emblems(size=16, **options),
    "animal_photos": lambda split: mc.tasks.emblems(shots=5, size=16),
    "intents": mc.tasks.generated_intents,
    "letor": lambda source, split: mc.tasks.generated_intents(split=split),
    "animals": lambda source, **options: mc.tasks.animals(source="generated", **options),
}
