"""Engineering problems on which `steer` was never tuned. Keep it so: they are only for reporting.

Each is a textbook model with typical constants, whose outputs a designer would give targets.
"""

import numpy as np
from scipy.optimize import brentq

GRAVITY = 9.81


def pump_and_pipe(x):
    """The flow at which a pump's curve meets a pipe's, and the power that it takes."""
    speed, diameter, opening = x

    def head(flow):
        return 45 * speed**2 - 9000 * flow**2

    def excess(flow):
        velocity = 4 * flow / (np.pi * diameter**2)
        reynolds = velocity * diameter / 1e-6
        friction = 0.25 / np.log10(4.5e-5 / (3.7 * diameter) + 5.74 / reynolds**0.9) ** 2
        loss = (friction * 250 / diameter + 2 / opening**2) * velocity**2 / (2 * GRAVITY)
        return head(flow) - 12 - loss

    flow = brentq(excess, 1e-4, 0.2)
    return np.array([3600 * flow, GRAVITY * flow * head(flow) / 0.75])


def coil_spring(x):
    """Its rate, its shear stress at 300 N with Wahl's factor, and its surge frequency."""
    wire, coil, turns = x
    index = coil / wire
    wahl = (4 * index - 1) / (4 * index - 4) + 0.615 / index
    rate = 79_300 * wire**4 / (8 * coil**3 * turns)
    stress = wahl * 8 * 300 * coil / (np.pi * wire**3)
    return np.array([rate, stress, 3.58e5 * wire / (turns * coil**2)])


def pid_loop(x):
    """The crossover frequency and the phase margin of a PID controller on a plant with a delay."""
    gain, integral_time, derivative_time = x

    def controller(frequency):
        s = 1j * frequency
        return gain * (1 + 1 / (integral_time * s) + derivative_time * s / (1 + 0.1 * s))

    def log_size(frequency):
        plant = 2 / ((1 + 10j * frequency) * (1 + 3j * frequency))
        return np.log(abs(controller(frequency) * plant))

    crossover = brentq(log_size, 1e-3, 50)
    lag = np.arctan(10 * crossover) + np.arctan(3 * crossover) + 0.5 * crossover
    return np.array([crossover, 180 + np.degrees(np.angle(controller(crossover)) - lag)])


def heat_exchanger(x):
    """Both outlet temperatures of a counterflow exchanger of oil and water, by the NTU method."""
    oil, water, length, inlet = x
    conductance = 0.6 * length / (1 / (450 * oil**0.8) + 1 / (3000 * water**0.8) + 3e-4)
    least, most = sorted([2100 * oil, 4180 * water])
    decay = np.exp(-conductance / least * (1 - least / most))
    heat = (1 - decay) / (1 - least / most * decay) * least * (inlet - 20)
    return np.array([inlet - heat / (2100 * oil), 20 + heat / (4180 * water)])


def stirred_reactor(x):
    """For A → B → C, of second and first order: the conversion of A, and the output of B."""
    kelvin, volume, flow, feed = x
    time = volume / flow
    first, second = 4e8 * np.exp(-7000 / kelvin), 2e10 * np.exp(-9000 / kelvin)
    left = (np.sqrt(1 + 4 * first * time * feed) - 1) / (2 * first * time)
    return np.array([1 - left / feed, flow * (feed - left) / (1 + second * time)])


def low_pass_filter(x):
    """A Sallen-Key stage: its corner frequency, its Q, and its gain in dB at 5 kHz."""
    r1, r2, c1, c2 = x * [1e3, 1e3, 1e-9, 1e-9]
    corner = 1 / (2 * np.pi * np.sqrt(r1 * r2 * c1 * c2))
    quality = np.sqrt(r1 * r2 * c1 * c2) / (c2 * (r1 + r2))
    ratio = 5000 / corner
    return np.array([corner, quality, -20 * np.log10(abs(1 - ratio**2 + 1j * ratio / quality))])


def solar_module(x):
    """A single-diode model, fitted to a data sheet: its current at four voltages."""
    light, log_dark, ideality, series, shunt = x

    def excess(current, voltage):
        junction = voltage + current * series
        diode = 10**log_dark * np.expm1(junction / (ideality * 60 * 0.0257))
        return light - diode - junction / shunt - current

    return np.array([brentq(excess, -100, 20, (voltage,)) for voltage in (0, 20, 28, 32)])


def quarter_car(x):
    """On a random road: the RMS body acceleration, suspension travel and dynamic tyre load."""
    body, wheel, spring, damper, tyre = x
    s = 2j * np.pi * np.geomspace(0.3, 30, 200)
    strut = spring + damper * s
    follows = strut / (body * s**2 + strut)
    axle = tyre / (wheel * s**2 + strut * (1 - follows) + tyre)
    responses = [s**2 * follows * axle, 1000 * (follows - 1) * axle, tyre * (axle - 1)]
    return np.sqrt(np.trapezoid(np.abs(responses) ** 2 * 8e-5 / np.abs(s) ** 2, s.imag))


def turbojet(x):
    """A Brayton cycle with losses, at take-off: its thrust and its specific fuel consumption."""
    pressure_ratio, turbine_inlet, air, compressor, turbine, burner_loss = x
    delivered = 288 * (1 + (pressure_ratio**0.286 - 1) / compressor)
    fuel = (1148 * turbine_inlet - 1005 * delivered) / (43e6 - 1148 * turbine_inlet)
    drop = 1005 * (delivered - 288) / (1148 * (1 + fuel))
    nozzle = pressure_ratio * (1 - burner_loss) * (1 - drop / (turbine * turbine_inlet)) ** 4
    thrust = air * (1 + fuel) * np.sqrt(2 * 1148 * (turbine_inlet - drop) * (1 - nozzle**-0.25))
    return np.array([thrust / 1000, 1e6 * air * fuel / thrust])


def optical_coating(x):
    """Six layers of high and low index on glass: the reflectance at three wavelengths."""
    wavelengths = np.array([450.0, 550.0, 650.0])
    electric, magnetic = np.ones(3, complex), np.full(3, 1.52 + 0j)
    for thickness, index in zip(x, [2.1, 1.38] * 3, strict=True):
        phase = 2 * np.pi * index * thickness / wavelengths
        electric, magnetic = (
            np.cos(phase) * electric + 1j * np.sin(phase) * magnetic / index,
            1j * index * np.sin(phase) * electric + np.cos(phase) * magnetic,
        )
    return np.abs((electric - magnetic) / (electric + magnetic)) ** 2


def shear_building(x):
    """Model updating: the first three natural frequencies, from eight storeys' stiffness."""
    above = np.append(x[1:], 0)
    stiffness = np.diag(x + above) - np.diag(x[1:], 1) - np.diag(x[1:], -1)
    return np.sqrt(np.linalg.eigvalsh(stiffness * 1e6 / 2e5)[:3]) / (2 * np.pi)


def heating_circuit(x):
    """Hydronic balancing: the flows of twelve branches on one riser, from their valves' Kv."""
    flows, pressure, total = [], 1.0, 0.0
    for valve in x[::-1]:  # From the far end, at a pressure that is scaled afterwards.
        flows.append(np.sqrt(pressure / (1 / valve**2 + 0.3)))
        total += flows[-1]
        pressure += 0.002 * total**2
    return np.array(flows[::-1]) * np.sqrt(0.6 / (pressure + 0.004 * total**2))


HELD_OUT = {
    "Pump and pipe": (pump_and_pipe, [(0.7, 1.2), (0.06, 0.2), (0.15, 1)]),
    "Coil spring": (coil_spring, [(2.5, 5), (22, 45), (5, 16)]),
    "PID loop": (pid_loop, [(0.5, 4), (4, 20), (0.1, 2.5)]),
    "Heat exchanger": (heat_exchanger, [(0.3, 1.5), (0.8, 3), (3, 20), (80, 140)]),
    "Stirred reactor": (stirred_reactor, [(310, 370), (50, 400), (10, 60), (0.5, 3)]),
    "Low-pass filter": (low_pass_filter, [(2, 20), (2, 20), (10, 68), (2, 15)]),
    "Solar module": (solar_module, [(7, 10), (-10, -8.5), (1, 1.3), (0.15, 0.6), (100, 900)]),
    "Quarter car": (
        quarter_car,
        [(250, 450), (30, 55), (12e3, 40e3), (800, 3500), (150e3, 260e3)],
    ),
    "Turbojet": (
        turbojet,
        [(6, 20), (1200, 1650), (20, 80), (0.8, 0.9), (0.85, 0.93), (0.03, 0.07)],
    ),
    "Optical coating": (optical_coating, [(20, 120)] * 6),
    "Shear building": (shear_building, [(100, 400)] * 8),
    "Heating circuit": (heating_circuit, [(0.3, 2.5)] * 12),
}
