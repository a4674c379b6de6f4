"""Prints pflacco's median seconds for the eight default groups. It runs in its own environment."""

import sys
import warnings

from pflacco import classical_ela_features as ela
from pflacco.misc_features import calculate_fitness_distance_correlation

from benchmarks.harness import race, rastrigin

GROUPS = (
    ela.calculate_ela_meta,
    ela.calculate_ela_distribution,
    ela.calculate_ela_level,
    ela.calculate_nbc,
    ela.calculate_dispersion,
    ela.calculate_information_content,
    ela.calculate_pca,
    calculate_fitness_distance_correlation,
)

warnings.simplefilter("ignore")
n, d, rounds = map(int, sys.argv[1:])
print(*race([lambda x, y: [g(x, y) for g in GROUPS]], lambda seed: rastrigin(n, d, seed), rounds))
