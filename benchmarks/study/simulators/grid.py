"""The power flow in CIGRE's medium-voltage network, in pandapower. It may fail to converge."""

import logging

import pandapower
import pandapower.networks

logging.disable(logging.WARNING)
NET = pandapower.networks.create_cigre_network_mv(with_der="pv_wind")
ACTIVE, REACTIVE, GENERATED = NET.load.p_mw.copy(), NET.load.q_mvar.copy(), NET.sgen.p_mw.copy()


def flow(x):
    load, solar, wind, voltage, reactive = x
    NET.load.p_mw, NET.load.q_mvar = ACTIVE * load, REACTIVE * load * reactive
    generated = GENERATED * solar
    generated.iloc[-1] = wind
    NET.sgen.p_mw, NET.ext_grid.vm_pu = generated, voltage
    pandapower.runpp(NET, numba=False)
    voltages = NET.res_bus.vm_pu.iloc[1:]
    return {
        "vmin": voltages.min(),
        "vmax": voltages.max(),
        "line_pct": NET.res_line.loading_percent.max(),
        "loss_MW": NET.res_line.pl_mw.sum() + NET.res_trafo.pl_mw.sum(),
    }
