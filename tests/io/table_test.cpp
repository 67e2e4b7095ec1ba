// Tables as people save them, through to their values in SI units.

#include "base/units/unit_conversion.hpp"
#include "case/tables/points_table.hpp"
#include "fieldline/case/value.hpp"
#include "fieldline/io/csv.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

using testing::DoubleNear;
using testing::Optional;

Value table_of(const std::string& text, std::string_view variable, std::string_view unit,
               const std::vector<std::string>& columns = {}) {
  return read_table_value(TemporaryFolder().file("a.csv", text), columns, variable, unit, "");
}

std::vector<Vec3> points_of(const std::string& text, const std::vector<std::string>& columns = {}) {
  return detail::read_points_table(TemporaryFolder().file("a.csv", text), columns, 3, {});
}

TEST(Units, HaveTheFactorsOfTheirDefinitions) {
  constexpr double inch = 0.0254, gallon = 231 * inch * inch * inch, atmosphere = 101325, g = 9.80665;
  const std::map<std::string, std::vector<std::pair<const char*, double>>> known{
      {"s",
       {{"ns", 1e-9},
        {"µs", 1e-6},
        {"μs", 1e-6},
        {"MS", 1e-3},
        {"msec", 1e-3},
        {"min", 60},
        {"hrs", 3600},
        {"days", 86400}}},
      {"m",
       {{"mil", inch / 1000},
        {"\"", inch},
        {"Inches", inch},
        {"ft", 12 * inch},
        {"MM", 1e-3},
        {"microns", 1e-6},
        {"Å", 1e-10},
        {"10^-3 m", 1e-3},
        {"millimetres", 1e-3}}},
      {"Hz",
       {{"KHZ", 1e3},
        {"MHz", 1e6},
        {"mHz", 1e-3},
        {"rpm", 1.0 / 60},
        {"rad/s", 0.5 / pi},
        {"1/min", 1.0 / 60},
        {"s⁻¹", 1}}},
      {"Pa",
       {{"Torr", atmosphere / 760},
        {"mTorr", atmosphere / 760e3},
        {"mbar", 100},
        {"PSI", 0.45359237 * g / inch / inch},
        {"mmHg", 133.3224},
        {"inH2O", 1000 * g * inch},
        {"N/mm²", 1e6}}},
      {"m/s",
       {{"km/h", 1 / 3.6}, {"mph", 0.44704}, {"kn", 1852.0 / 3600}, {"m·s⁻¹", 1}, {"ft/min", inch / 5}}},
      {"m/s^2", {{"g", g}, {"gal", 0.01}, {"cm/s2", 0.01}}},
      {"m^3/s",
       {{"gpm", gallon / 60},
        {"gal/min", gallon / 60},
        {"L/min", 1e-3 / 60},
        {"m³/h", 1.0 / 3600},
        {"CFM", std::pow(12 * inch, 3) / 60},
        {"µl/min", 1e-9 / 60}}},
      {"degree", {{"°", 1}, {"deg", 1}, {"rad", 180 / pi}, {"mrad", 0.18 / pi}}},
      {"kg/m^3", {{"g/cm3", 1000}}},
      {"Pa s", {{"cP", 1e-3}, {"mPa.s", 1e-3}}},
      {"m^2/s", {{"cSt", 1e-6}}},
      {"Pa s/m", {{"rayl", 1}, {"MRayl", 1e6}, {"Ns/m^3", 1}, {"kg/(m^2 s)", 1}}}};
  for (const auto& [si, units] : known)
    for (const auto& [name, factor] : units)
      EXPECT_THAT(unit_factor(name, si), Optional(DoubleNear(factor, 1e-6 * factor))) << name;
  for (const auto& [from, to] : {std::pair{"s", "Hz"},
                                 {"%", "degree"},
                                 {"mhz", "Hz"},
                                 {"500 mm", "m"},
                                 {"dB", "Pa"},
                                 {"kg/s", "m^3/s"},
                                 {"s since 2020", "s"},
                                 {"", "m"},
                                 {"\xB5s", "s"}})
    EXPECT_EQ(unit_factor(from, to), std::nullopt) << from;
}

TEST(Csv, ReadsTablesAsPeopleSaveThem) {
  for (const char* text :
       {"f,z\n100,1.5\n200,-2\n", "\xEF\xBB\xBF\"f\",\"z\"\r\n\"100\",\"1.5\"\r\n200, -2",
        "Foam, 50 mm\n\nf;z\n100;1,5\n;\n200;-2\n", "# f z\n 100  1.5\n# next\n200\t-2e0\n",
        "sep=;\n;f;z;\n;100;1.5;\n;200;-2;\n", "f\tz\n100\t1,5\n200\t-2\n",
        "name,f,z,remark\nmic1,100,1.5,\nmic2,200,\u22122,\"twice, at least\"\n",
        "f;z;remark\n100;1,5;\n200;-2;new\n", "f (Hz) z (Pa s/m)\n100 1.5\n200 -2\n",
        "# f (Hz), z (Pa s/m)\n100 1.5\n200 -2\n", "f z\n(Hz) (Pa s/m)\n100 1.5\n200 -2\n",
        "f,z\n# dry, cold\n100,1.5\n#150,9\n200,-2\n", ",f,z\n0,100,1.5\n1,200,-2\n",
        "f,z\n-,-\n100,1.5\n200,-2\n", "date,f,z\n2024-01-02 10:00,100,1.5\n2024-01-02 10:01,200,-2\n"}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(table_of(text, "f", "Pa s/m")({.position = {}, .frequency = 150}), -0.25);
  }
}

TEST(Csv, RefusesWhatHasTwoReadings) {
  const auto read = [](const std::string& text) { return table_of(text, "f", "Pa"); };
  EXPECT_ERROR(read("f;z\n100;1,234\n"), InputError, "a.csv:2: the comma in '1,234'");
  EXPECT_ERROR(read("f;z\n1.000;1,5\n"), InputError, "may mark thousands");
  EXPECT_ERROR(read("f,z\n100,1,5\n"), InputError, "2 titles");
  EXPECT_ERROR(read("f,z\n100,1\n200,1,5\n"), InputError, "2 titles");
  EXPECT_ERROR(read("f,z\n100,1\n200,\n"), InputError, "a.csv:3");
  EXPECT_ERROR(read("f,z\n100,n/a\n200,1\n"), InputError, "a.csv:2: 'n/a'");
  EXPECT_ERROR(read("f,z\n100,unknown\n200,1\n"), InputError, "a.csv:2: 'unknown'");
  EXPECT_ERROR(read("f,z\n#DIV/0!,1\n200,1\n"), InputError, "a.csv:2: '#DIV/0!'");
  EXPECT_ERROR(read("100,1\n#N/A,1\n"), InputError, "a.csv:2: '#N/A'");
  EXPECT_ERROR(read("f,re,im\n100,1,unknown\n200,1,2\n"), InputError, "a.csv:2: 'unknown'");
  EXPECT_ERROR(read("f,re,im\n100,1,(2)\n200,1,(3)\n"), InputError, "a.csv:2: '(2)'");
  EXPECT_ERROR(read("a,1,2\n,3,4\nb,5,6\n"), InputError, "a.csv:1: this row has text");
  EXPECT_ERROR(read("100,n/a\n# again\n200,1\n"), InputError, "a.csv:1: 'n/a'");
  EXPECT_ERROR(read("f;z\n800;1\n1.000;2\n"), InputError, "a.csv:3: the point in '1.000'");
  EXPECT_ERROR(read("f,z\n-," + std::string(50000, '-') + "\n1,2\n"), InputError, "past the limit of 400");
}

TEST(Csv, ConvertsUnitsWhereverTheyStand) {
  for (const char* text : {"Time (ms),Flow (L/min)\n0,0\n2000,120\n",
                           "t [min];Q [l/s]\n0;0\n1;60\n",
                           "t/ms,Q/(L/min)\n0,0\n2000,120\n",
                           "time_ms,flow_l_min\n0,0\n2000,120\n",
                           "TimeMs,Q_l_per_min\n0,0\n2000,120\n",
                           "time in ms,flow in lpm\n0,0\n2000,120\n",
                           "t,Q\nms,L/min\n0,0\n2000,120\n",
                           "t,Q\n# ms, L/min\n0,0\n2000,120\n",
                           "ms,L/min\n0,0\n2000,120\n",
                           "run,t,Q\n,[ms],[L/min]\nfirst,0,0\nfirst,2000,120\n",
                           "t,Q,unit\n0,0,L/s\n2,120,L/min\n",
                           "t_unit,t,Q_unit,Q\ns,0,L/s,0\nms,2000,L/min,120\n",
                           "t,Q\n0 s,0 L/s\n2000 ms,120 L/min\n",
                           "0 s 0 L/s\n2 s 2 L/s\n",
                           "# time in ms, flow in L/min\nt,Q\n0,0\n2000,120\n",
                           "Time unit,ms\nFlow unit,L/min\nt,Q\n0,0\n2000,120\n",
                           "# units: ms, L/min\n0,0\n2000,120\n",
                           "Time ms Flow L/min\n0 0\n2000 120\n",
                           "Flow (pump 2) [L/s],Time (day)\n0,0\n86400,1\n",
                           "# sampled every 5 ms, second run, day shift\nt,Q(t)\n0,0\n2,0.002\n",
                           "t,Q_in\n0,0\n2,0.002\n",
                           "t,u_min\n0,0\n2,0.002\n",
                           "t,Q\n0,0\n2,2\n# all in L/s\n",
                           "t,Q,measure\n0,0,l/s\n2,2,l/s\n"}) {
    SCOPED_TRACE(text);
    EXPECT_NEAR(table_of(text, "t", "m^3/s").real({.position = {}, .time = 1}), 1e-3, 1e-15);
  }
}

TEST(Csv, RefusesAUnitThatItDoesNotUnderstandByName) {
  const auto read = [](const std::string& text) { return table_of(text, "t", "m^3/s"); };
  for (const char* text :
       {"t,Q (scoops)\n0,1\n", "t,Q\ns,scoops\n0,1\n", "t,Q,unit\n0,1,scoops\n", "t,Q\n0,1 L/s\n1,1 scoops\n",
        "t,Q scoops/min\n0,1\n", "# all in scoops\nt,Q\n0,1\n", "Flow unit,scoops\nt,Q\n0,1\n"}) {
    SCOPED_TRACE(text);
    EXPECT_ERROR(read(text), InputError, "the unit 'scoops");
  }
  for (const char* text :
       {"t (\xB5s),Q\n0,1\n", "t_\xB5s,Q\n0,1\n", "t,Q\n\xB5s,m3/s\n0,1\n", "t,Q m\xB3/h\n0,1\n",
        "t,Q\n\xB5s,m\xB3/h\n0,1\n", "# time in \xB5s\nt,Q\n0,1\n"}) {
    SCOPED_TRACE(text);
    EXPECT_ERROR(read(text), InputError, "not UTF-8");
  }
  EXPECT_ERROR(read("t,Q_kg_s\n0,1\n"), InputError, "'kg/s' does not measure what m^3/s does");
  EXPECT_ERROR(read("t,Q (L/s),unit\n0,1,gpm\n"), InputError, "another in its title");
  EXPECT_ERROR(read("t,Q rms\n0,1\n"), InputError, "RMS");
}

TEST(Csv, AColumnIsPickedByTitleOrNumber) {
  const std::string text = "#Time;AccX (g);AccY (g);Note\n0;1;n/a;a\n1;1;2;b\n";
  for (const char* label : {"AccX (g)", "accx", "2"})
    EXPECT_EQ(table_of(text, "t", "m/s^2", {label})({}), 9.80665);
  EXPECT_ERROR(table_of(text, "t", "m/s^2"), InputError, "with `column`");
  EXPECT_ERROR(table_of(text, "t", "m/s^2", {"AccZ"}), InputError, "there are 'Time', 'AccX (g)'");
  EXPECT_ERROR(table_of(text, "t", "m/s^2", {"1"}), InputError, "the table's argument");
  EXPECT_EQ(table_of("f,a,b,c\n1,2,3,4\n", "f", "Pa", {"c", "a"})({.position = {}, .frequency = 1}),
            Complex(4, 2));
}

TEST(Csv, FindsThePositionsAmongOtherColumns) {
  for (const char* text :
       {"Normal X,Normal Y,Normal Z,X,Y,Z\n1,0,0,0.0254,0,0.0508\n", "x_in,y_in,z_in\n1,0,2\n",
        "x (mil),y (mil),z (mil)\n1000,0,2000\n", "% Length unit,mm\n% x,y,z\n25.4,0,50.8\n",
        "# all in mm\nx,y,z\n25.4,0,50.8\n", "# all in mm\n25.4 0 50.8\n", "Units: in\nx,y,z\n1,0,2\n",
        "x,y,z,unit\n1,0,2,in\n", "name,x,y,z\n,mm,mm,mm\nmic,25.4,0,50.8\n", "x,y,z\nin,in,in\n1,0,2\n",
        "name,x,y,z\n#2,0.0254,0,0.0508\nTotal,1,1,1\n", "name,x,y,z\n1st row,0.0254,0,0.0508\n",
        "name x y z\nmic 0.0254 0 0.0508\n",
        "Diameter in mm: 50\nSensor X,Pos X,Pos Y,Pos Z\n7,0.0254,0,0.0508\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(points_of(text), testing::ElementsAre(Vec3{0.0254, 0, 0.0508}));
  }
  EXPECT_EQ(points_of("name,x,y,z\n#1,0,0,1\n# old,0,0,9\n2nd,0,0,2\n#3,0,0,3\n").size(), 3);
  EXPECT_EQ(points_of("name,x,y,z\n1,0,0,1\n#2,0,0,2\n3,0,0,3\n").size(), 2);
  EXPECT_EQ(points_of("a,b,c\n1,2,3\n", {"c", "b", "1"})[0], (Vec3{3, 2, 1}));
  EXPECT_ERROR(points_of("x,y,z,diameter,unit\n1,2,3,4,mm\n"), InputError,
               "may be its own or only those of column 4");
  EXPECT_ERROR(points_of("x (mm),y,z\n1,2,3\n"), InputError, "only some give their unit");
  EXPECT_ERROR(points_of("Normal X,Normal Y,Normal Z\n1,2,3\n"), InputError, "expected columns called");
}

TEST(Csv, FindsAUnitInOtherWordsAndPlaces) {
  for (const char* head :
       {"x_mm_pos,y_mm_pos,z_mm_pos", "x..mm.,y..mm.,z..mm.", "x <mm>,y <mm>,z <mm>", "x,y,z (mm)",
        "x,y,z\n# all in mm", "# x, y, z in mm\nx,y,z", "# Units: mm, 2 points\nx,y,z",
        "# units: mm-kg-s\nx,y,z", "Einheit: mm\nx,y,z", "# coordinates: mm\nx,y,z", "x,y,z,,Units:,mm",
        "# units_mm\nx,y,z", "# unit of length is the millimetre\nx,y,z", "# mic locations in mm\nx,y,z",
        "Coordinates (mm)\nx,y,z"})
    EXPECT_EQ(points_of(head + std::string("\n1,2,3\n"))[0], (Vec3{0.001, 0.002, 0.003})) << head;
  for (const auto& [title, factor] : {std::pair{"Q_nL_min", 1e-12 / 60},
                                      {"Q_ul_h", 1e-9 / 3600},
                                      {"Q_m3h", 1.0 / 3600},
                                      {"Q_lmin", 1e-3 / 60},
                                      {"Q (US gpm)", 6.30902e-5}})
    EXPECT_NEAR(table_of(fmt::format("t,{}\n0,1\n", title), "t", "m^3/s").real({}) / factor, 1, 1e-6)
        << title;
  for (const auto& [title, factor] : {std::pair{"p_bar_abs", 1e5},
                                      {"p_kPag", 1e3},
                                      {"p (bar(g))", 1e5},
                                      {"p (in H2O)", 249.0889},
                                      {"p (kg/cm2)", 98066.5},
                                      {"Pressure (inlet)", 1.0}})
    EXPECT_NEAR(table_of(fmt::format("t,{}\n0,1\n", title), "t", "Pa").real({}) / factor, 1, 1e-6) << title;
}

TEST(Csv, TakesNoUnitFromTextAboutOtherThings) {
  for (const char* remark : {"Start time (hh:mm:ss),10:15:00", "# Time of day", "# recorded in week two",
                             "# Data in MS Excel format", "# Averaging time (ms)", "# flow in pipe",
                             "# Time (UTC)", "Unit under test: pump 3"})
    EXPECT_EQ(
        table_of(remark + std::string("\nt,u\n0,0\n2,2\n"), "t", "m/s").real({.position = {}, .time = 1}), 1)
        << remark;
  for (const char* text :
       {"# Mic diameter in mm is 12\nx,y,z\n1,2,3\n", "# sensors in yard\nx,y,z\n1,2,3\n",
        "# converted from mm to m\n1,2,3\n", "x,y,z,diameter,diameter unit\n1,2,3,4,mm\n",
        "name,x,y,z,dir\nFT,1,2,3,in\n", "x0,y0,z0\n1,2,3\n",
        "Displacement X,Displacement Y,Displacement Z,Points:0,Points:1,Points:2\n9,9,9,1,2,3\n"})
    EXPECT_EQ(points_of(text)[0], (Vec3{1, 2, 3})) << text;
}

TEST(Csv, FindsTheTimeAmongCountersAndTemperatures) {
  for (const char* text :
       {"\"Time Step\" \"u\" \"flow-time\"\n0 0 0\n100 2 2\n", "TimeStep,Time,u\n0,0,0\n100,2,2\n",
        "T,Zeit (s),u\n0,0,0\n100,2,2\n", "Elapsed (s),Valve open time (s),u\n0,0,0\n2,100,2\n",
        "Sample,Elapsed (s),u\n0,0,0\n100,2,2\n", "t,unit,u,unit\n0,h,0,m/s\n1,h,3600,m/s\n",
        "Unit,mm/s,m/s\nt,a,u\n0,0,0\n2,9,2\n",
        "Samples\t2\t2\nY_Unit_Label\tmm/s\n***End_of_Header***\nX_Value\tu\n0\t0\n2\t2000\n"}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(table_of(text, "xyzt", "m/s", {"u"}).real({.position = {}, .time = 1}), 1);
  }
}

TEST(Csv, TextStaysText) {
  EXPECT_EQ(format_csv({"", {"a,b", "c"}, {{"=1+1", -0.1}, {"say \"x\"", NAN}}}),
            "\"a,b\",c\n'=1+1,-0.1\n\"say \"\"x\"\"\",\n");
}

}  // namespace
}  // namespace fieldline
