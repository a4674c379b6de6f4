"""A car cuts in ahead of an automated one and brakes, in highway-env."""

import numpy as np
from highway_env.road.road import Road, RoadNetwork
from highway_env.vehicle.behavior import IDMVehicle
from highway_env.vehicle.controller import ControlledVehicle

NETWORK = RoadNetwork.straight_road_network(2, length=2000, speed_limit=45)
STEP_S = 0.1
REACTION_S = 0.4


def clearance(x):
    """The least distance between the two cars in metres, which is 0 after a collision."""
    speed, gap, faster, braking, brakes_at, most_braking = x
    road = Road(network=NETWORK, np_random=np.random.RandomState(0))
    ego = IDMVehicle(road, [50, 4], 0, speed, target_speed=speed, enable_lane_change=False)
    ego.ACC_MAX = most_braking
    other = ControlledVehicle(
        road,
        [55 + gap, 0],
        0,
        speed + faster,
        target_lane_index=("0", "1", 1),
        target_speed=speed + faster,
    )
    road.vehicles += [ego, other]
    least = np.inf
    for time in STEP_S * np.arange(70):
        ego.act()
        other.act()
        if time < REACTION_S:
            ego.action["acceleration"] = 0.0
        if time >= brakes_at:
            other.action["acceleration"] = -min(braking, other.speed / STEP_S)
        ego.action["acceleration"] = max(ego.action["acceleration"], -ego.speed / STEP_S)
        road.step(STEP_S)
        along, across = abs(other.position - ego.position)
        least = min(least, max(along - 5, across - 2))
        if ego.crashed:
            return 0.0
    return least
