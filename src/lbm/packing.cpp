#include "fieldline/lbm/packing.hpp"

namespace fieldline::lbm {

void pack(Packer& packer, Totals& totals) {
  packer(totals.velocity, totals.speed, totals.square_speed, totals.density, totals.square_change,
         totals.most_speed, totals.most_density);
}

void pack(Packer& packer, PhaseTotals& totals) {
  packer(totals.fluid, totals.order, totals.pressure, totals.interface_potential, totals.most_indicator);
  for (PhaseTotals::Phase& phase : totals.phases)
    packer(phase.volume, phase.velocity, phase.mean_pressure, phase.extent);
}

void pack(Packer& packer, FlowPlan& plan) {
  Relaxation& rates = plan.relaxation;
  packer(plan.time_step, plan.steps, plan.ramp_steps, plan.ramps_walls, plan.sample_steps,
         plan.crossing_steps, rates.viscosity, rates.collision, rates.magic, rates.smagorinsky, rates.forcing,
         plan.speed, plan.mach, plan.reynolds, plan.cell_reynolds, plan.stream, plan.reference_pressure,
         plan.may_restart);
}

void pack(Packer& packer, PhasePlan& plan) {
  Mixture& mixture = plan.mixture;
  Coexistence& flat = mixture.coexistence;
  Vec3 force = plan.carrier.body_force.at({}, 0);
  packer(plan.flow, plan.carrier.density, plan.carrier.viscosity, force);
  plan.carrier.body_force = {{force.x, force.y, force.z}};
  packer(mixture.viscosities, mixture.longest_odd_time, mixture.least_bulk_time, mixture.mobility,
         mixture.contrast);
  packer(flat.orders, flat.densities, flat.pressure, flat.surface_tension, flat.slope, flat.dip,
         flat.adhesion);
  packer(plan.surface_tension, plan.capillary_number, plan.slow_speed, plan.contrast, plan.drive_pressure,
         plan.compression, plan.spurious_speed);
}

}  // namespace fieldline::lbm
