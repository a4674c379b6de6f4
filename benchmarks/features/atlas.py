"""How often the atlas names the function behind an unseen BBOB instance."""

import numpy as np

import landform as lf
from benchmarks.harness import header, row
from landform import bbob

INSTANCES = {(1250, 5): range(1, 11), (250, 5): range(1, 4), (500, 2): range(1, 4)}


def atlas_of(function, instance, n, d):
    """On a design of its own, and without its bounds, as a user's table comes."""
    unit = lf.sample([(0, 1)] * d, n, rng=100 * instance + function)
    y = bbob.evaluate(function, instance, unit)
    return lf.analyze(np.c_[10 * unit - 5, y], select="basic").atlas


if __name__ == "__main__":
    header("(n, d)", "Instances", "Named first", "In the top three", "Called near")
    for size, instances in INSTANCES.items():
        marks = []
        for function in bbob.FUNCTIONS:
            for instance in instances:
                atlas = atlas_of(function, instance, *size)
                place = [match.function for match in atlas.matches].index(function)
                marks.append((place == 0, place < 3, bool(atlas.near)))
        row(size, len(marks), *(f"{share:.1%}" for share in np.mean(marks, axis=0)))
