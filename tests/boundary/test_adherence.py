"""The ellipsoid and the walk along the boundary, with the traps that such a walk is known for."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

import landform as lf
from landform.boundary import Adherence, Halfspaces, ellipsoid_jump
from landform.boundary.adherence import adherers
from landform.boundary.adherence.adherers import Geometry, Node
from landform.boundary.adherence.mesh import Mesh

DISC = Rotation.from_rotvec([0.5, -0.4, 0.9]).as_matrix() * [0.45, 0.35, 0.009]


def disc(x):
    return np.linalg.norm(np.linalg.solve(DISC, (x.T - 0.5).T), axis=0) - 1


def walked(margin, d, budget, **options):
    options = {"method": "adherence"} | options
    return lf.map_boundary(lambda x: margin(x) <= 0, [(0, 1)] * d, budget=budget, **options)


def finish(walk, margin):
    """The points that a walk runs, and what it finds."""
    points = [next(walk)]
    try:
        while True:
            points.append(walk.send(bool(margin(points[-1]) <= 0)))
    except StopIteration as stop:
        return np.array(points), stop.value


@pytest.mark.parametrize("d", [1, 2, 7])
def test_a_jump_keeps_its_direction_and_ends_on_the_ellipsoid(d):
    generator = np.random.default_rng(d)
    v, semi = generator.normal(size=(50, d)), 10 ** generator.uniform(-6, 6, d)
    expected = v / np.sqrt(((v / semi) ** 2).sum(axis=1, keepdims=True))
    for size in (1, 1e-300, 1e300):
        np.testing.assert_allclose(ellipsoid_jump(size * v, semi), expected)
    matrix = generator.normal(size=(d, d))
    jumps = ellipsoid_jump(v, matrix)
    np.testing.assert_allclose(np.linalg.norm(np.linalg.inv(matrix) @ jumps.T, axis=0), 1)
    np.testing.assert_allclose(jumps / v, np.abs(jumps / v)[:, [0] * d])
    np.testing.assert_allclose(ellipsoid_jump(3 * matrix[:, 0], matrix), matrix[:, 0])


@pytest.mark.parametrize(
    ("direction", "axes"),
    [([0, 0], [1, 1]), ([1, np.nan], [1, 1]), ([1, 1], [1, -1]), ([1, 1], [1, 0]), ([1], [1, 1])],
)
def test_a_jump_that_has_no_meaning_is_refused(direction, axes):
    with pytest.raises(lf.InputError):
        ellipsoid_jump(direction, axes)


@pytest.mark.parametrize("scaling", ["metric", "radial"])
@pytest.mark.parametrize("explorer", ["mesh", "tree"])
@pytest.mark.parametrize("adherer", ["constant", "bisecting"])
def test_every_jump_ends_on_the_users_ellipsoid(scaling, explorer, adherer):
    axes = np.array([[4, -1], [0.01, 0.03]])
    found = lf.map_boundary(
        lambda x: np.hypot(x[0] / 30, x[1] / 0.25) - 1,
        [(-50, 50), (-0.5, 0.5)],
        budget=70,
        axes=axes,
        method=Adherence(scaling=scaling, explorer=explorer, adherer=adherer, jump=1),
    )
    np.testing.assert_allclose(found.axes @ found.axes.T, axes @ axes.T)
    to_ball = np.linalg.inv(axes).T
    lengths = cdist(found.x @ to_ball, found.mesh.points @ to_ball)
    is_jump = (np.abs(lengths - 1) < 1e-9).any(axis=1)
    # After surfacing, every tenth run searches on, and may start another walk.
    assert is_jump[is_jump.argmax() :].mean() > 0.7
    assert len(found.mesh.points) > 7


@pytest.fixture(scope="module")
def mapped_disc():
    return walked(disc, 3, 800, axes=DISC)


def test_halfspaces_predict_a_thin_disc_only_in_its_metric(mapped_disc):
    ball = np.random.default_rng(0).uniform(-1, 1, (4000, 3))
    near, anywhere = 0.5 + ball @ DISC.T, np.random.default_rng(1).random((20_000, 3))
    mesh = mapped_disc.mesh
    for predictor in (mesh, mapped_disc):
        assert (predictor.contains(near) == (disc(near.T) <= 0)).mean() > 0.93
        assert predictor.contains(anywhere).mean() == pytest.approx(0.0059, rel=0.3)
    euclidean = Halfspaces(mesh.cube, mesh.unit_points, mesh.unit_normals, np.eye(3))
    assert euclidean.contains(anywhere).mean() > 0.012


def test_normals_are_corrected_in_every_plane(mapped_disc):
    true = (mapped_disc.mesh.points - 0.5) @ np.linalg.inv(DISC).T
    found = mapped_disc.mesh.normals @ DISC
    cosines = 1 - np.diag(cdist(true, found, "cosine"))
    assert np.degrees(np.arccos(np.median(cosines))) < 4
    assert np.median(np.sort(cdist(true, true))[:, 1]) > 0.15  # Nor are the points redundant.


def test_a_normal_along_an_axis_has_tangents():
    mesh = Mesh(Geometry.of(np.eye(3) / 10, radial=False), np.random.default_rng(0), tree=False)
    mesh.add(Node(np.full(3, 0.5), np.array([-1.0, 0, 0])))
    tangents = np.array([mesh.next_path([])[1] for _ in range(4)])
    assert mesh.next_path([]) is None
    np.testing.assert_allclose(tangents[:, 0], 0, atol=1e-12)
    np.testing.assert_allclose(sorted(pdist(tangents)), [2**0.5] * 4 + [2, 2])


def test_surfacing_keeps_its_tolerance():
    geometry = Geometry.of(np.eye(1), radial=False)
    for edge in np.random.default_rng(0).uniform(0.1, 0.75, 200):
        walk = adherers.surface(geometry, np.array([0.1]), np.array([0.75]), 0.02)
        _, node = finish(walk, lambda x, edge=edge: x[0] - edge)
        assert edge - 0.02 <= node.point[0] <= edge


@pytest.mark.parametrize("bisecting", [False, True])
def test_an_adherer_that_loses_the_boundary_stops(bisecting):
    geometry, start = Geometry.of(np.eye(2) / 10, radial=False), Node(np.full(2, 0.5), np.eye(2)[1])
    for margin in (lambda x: 1, lambda x: -1):
        walk = adherers.adhere(geometry, start, np.eye(2)[0], np.pi / 12, bisecting=bisecting)
        points, node = finish(walk, margin)
        assert node is None
        assert len(points) <= 12


def test_it_restarts_beyond_the_edge_and_on_other_regions(f1):
    def corners(x):
        return 0.6 - np.maximum(np.abs(x[0] + x[1] - 1), np.abs(x[0] - x[1]))

    found = walked(corners, 2, 350, axes=[1, 1])
    assert len(found.regions) == 4
    assert f1(found.mesh, corners, 2) > 0.9


def test_it_neither_hangs_on_a_finished_mesh_nor_recurses_in_many_inputs(f1):
    def interval(x):
        return np.abs(x[0] - 0.4) - 0.15

    assert f1(walked(interval, 1, 120, axes=[1]).mesh, interval, 1) > 0.98
    many = walked(lambda x: x[0] - 0.55, 60, 70, axes=[0.2] * 60, method=Adherence(jump=1))
    assert len(many.mesh.points) > 5


def test_axes_are_learned_or_taken_from_a_ranking():
    def slope(x):
        return 10 * x[0] + x[1] - 5.2

    ranked = walked(slope, 2, 50, axes=lf.sensitivity(slope, [(0, 1)] * 2))
    np.testing.assert_allclose(
        np.abs(ranked.axes) / ranked.axes.max(), [[0, 0.1], [1, 0]], atol=0.01
    )
    learned = lf.map_boundary(disc, [(0, 1)] * 3, budget=70, method="adherence").axes
    shape = np.linalg.svdvals(np.linalg.solve(DISC, learned))
    assert shape[0] / shape[-1] < 1.5
