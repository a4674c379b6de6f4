"""The soft nearest-better features as defined, on full n × n tensors."""

import torch

NAMES = [
    f"nbc_soft.{name}"
    for name in (
        "nn_nb.sd_ratio",
        "nn_nb.mean_ratio",
        "nn_nb.cor",
        "dist_ratio.coeff_var",
        "nb_fitness.cor",
    )
]


def soft_ranks(y, rank_temperature=0.5):
    gaps = y.sort(stable=True).values.diff()
    width = rank_temperature * gaps[gaps > 0].quantile(0.5)
    return (torch.sigmoid((y[:, None] - y) / width).sum(dim=1) - 0.5) / (len(y) - 1)


def neighbour_order(x):
    """For each point, the distances and indices of all the others, nearest first."""
    distances = torch.cdist(x, x, compute_mode="donot_use_mm_for_euclid_dist")
    itself = torch.eye(len(x), dtype=torch.bool, device=x.device)
    ordered = distances.masked_fill(itself, torch.inf).sort(dim=1, stable=True)
    return ordered.values[:, :-1], ordered.indices[:, :-1]


def chances(order, gates):
    """That each neighbour is the first to pass, and that none passes."""
    lead = gates[:, None] - gates[order]
    fails = torch.nn.functional.logsigmoid(-lead)
    survival = fails.cumsum(dim=1)
    weights = torch.sigmoid(lead) * torch.cat([0 * fails[:, :1], survival[:, :-1]], dim=1).exp()
    return weights, survival[:, -1].exp()


def from_gates(neighbours, y, gates):
    distances, order = neighbours
    weights, leftover = chances(order, gates)
    nn = distances[:, 0]
    nb = (weights * distances).sum(dim=1) + leftover * nn
    degree = torch.zeros_like(y).index_add(0, order.flatten(), weights.flatten())
    values = (
        nn.std() / nb.std(),
        nn.mean() / nb.mean(),
        torch.corrcoef(torch.stack([nn, nb]))[0, 1],
        (nn / nb).std() / (nn / nb).mean(),
        torch.corrcoef(torch.stack([degree, y]))[0, 1],
    )
    return dict(zip(NAMES, values, strict=True))


def features(x, y, temperature=0.003, rank_temperature=0.5):
    return from_gates(neighbour_order(x), y, soft_ranks(y, rank_temperature) / temperature)
