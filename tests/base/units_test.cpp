#include "base/units/units.hpp"

#include <gmock/gmock.h>

namespace fieldline {
namespace {

TEST(Units, NamesEndInTheirUnit) {
  for (const auto& [name, label, unit] : {std::array<std::string_view, 3>{"force_n", "Force", "N"},
                                          {"torque_n_m", "Torque", "N m"},
                                          {"flow_rate_m3_per_s", "Flow rate", "m³/s"},
                                          {"e_v_m", "Electric field", "V/m"},
                                          {"spl_1m_db", "Level at 1 m", "dB"},
                                          {"drag_coefficient", "Drag coefficient", ""}}) {
    EXPECT_EQ(QuantityName(name).label, label);
    EXPECT_EQ(QuantityName(name).unit, unit);
  }
}

TEST(Units, OnlyUnitsOfTheFirstPowerTakeAPrefix) {
  EXPECT_EQ(format_quantity(-1.27541e-10, "F"), "−127.5 pF");
  EXPECT_EQ(format_quantity(1000, "Hz"), "1 kHz");
  EXPECT_EQ(format_quantity(0, "N"), "0 N");
  EXPECT_EQ(format_quantity(3e-30, "C"), "3 × 10⁻³⁰ C");
  EXPECT_EQ(format_quantity(7.949e-11, "m²"), "7.949 × 10⁻¹¹ m²");
  EXPECT_EQ(format_quantity(0.002, "kg"), "0.002 kg");
  EXPECT_EQ(format_quantity(12345.6, "mD"), "12346 mD");
  EXPECT_EQ(format_quantity(0.05, "dB"), "0.05 dB");
}

}  // namespace
}  // namespace fieldline
