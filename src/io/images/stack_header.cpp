#include "io/images/stack_header.hpp"

#include <expat.h>

#include <nlohmann/json.hpp>

#include "base/units/unit_conversion.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

using Entries = std::map<std::string, std::string>;
using Elements = std::map<std::string, std::vector<Entries>>;

std::string text_in(const Entries& entries, const std::string& name, const std::string& otherwise = "") {
  return entries.contains(name) ? entries.at(name) : otherwise;
}

double number_in(const Entries& entries, const std::string& name, double otherwise) {
  return parse_number(text_in(entries, name)).value_or(otherwise);
}

/// None for pixels. ImageJ writes µ as an escape, or in Latin-1.
std::optional<double> metres_in(const std::string& unit) {
  const auto unescaped = nlohmann::json::parse('"' + replaced(unit, "\xB5", "u") + '"', nullptr, false);
  return unescaped.is_string() ? unit_factor(unescaped.get<std::string>(), "m") : std::nullopt;
}

/// Each element's attributes, by its name without a prefix.
Elements xml_elements(const std::string& xml) {
  Elements elements;
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  XML_SetUserData(parser.get(), &elements);
  XML_SetStartElementHandler(parser.get(), [](void* all, const char* name, const char** attributes) {
    const std::string full = name;
    Entries& entries = (*static_cast<Elements*>(all))[full.substr(full.find(':') + 1)].emplace_back();
    for (; *attributes != nullptr; attributes += 2) entries[attributes[0]] = attributes[1];
  });
  if (XML_Parse(parser.get(), xml.data(), count_of(xml), XML_TRUE) != XML_STATUS_OK)
    throw InputError("its OME description is damaged ({}); save the file again",
                     XML_ErrorString(XML_GetErrorCode(parser.get())));
  return elements;
}

}  // namespace

StackHeader::StackHeader(const std::string& description, int width, int height, int colours) {
  if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO="))
    read_imagej(description);
  else if (description.find("<OME") != std::string::npos || description.find(":OME ") != std::string::npos)
    read_ome(description);
  else if (description.starts_with('{'))
    read_shaped(description, width, height, colours);
}

void StackHeader::add_axis(char kind, double length) {
  if (!(length >= 1 && length < 2e9))
    throw InputError("its description gives an axis the length {}; save the file again", length);
  if (length >= 2) axes.push_back({kind, static_cast<std::int64_t>(length)});
}

void StackHeader::read_calibration(const Entries& entries) {
  const std::string unit = text_in(entries, "unit");
  const std::optional<double> metres = metres_in(unit);
  voxel.is_in_metres = metres.has_value();
  voxel.edges[2] = number_in(entries, "spacing", 0) * metres_in(text_in(entries, "zunit", unit)).value_or(1);
  if (metres || voxel.edges[2] > 0)
    resolution_unit = {metres.value_or(1), metres_in(text_in(entries, "yunit", unit)).value_or(1)};
}

void StackHeader::read_imagej(const std::string& description) {
  Entries entries;
  for (const std::string_view line : split(description, '\n'))
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos)
      entries.emplace(line.substr(0, equals), trim(line.substr(equals + 1)));
  const double channels = number_in(entries, "channels", 1), frames = number_in(entries, "frames", 1);
  add_axis('T', frames);
  add_axis('Z',
           number_in(entries, "slices", std::max(1.0, number_in(entries, "images", 1) / channels / frames)));
  add_axis('C', channels);
  may_be_unpaged = true;
  may_be_mislabelled =
      axes.size() == 1 && (frames > 1 ? !entries.contains("finterval")
                                      : channels > 2 && text_in(entries, "mode", "grayscale") == "grayscale");
  // ImageJ leaves out a spacing of 1. The version that tifffile gives itself leaves out one that it was not
  // told.
  if (entries.contains("unit") && text_in(entries, "ImageJ") != "1.11a") entries.emplace("spacing", "1");
  read_calibration(entries);
}

void StackHeader::read_ome(const std::string& description) {
  Elements elements = xml_elements(description);
  const std::vector<Entries>&images = elements["Pixels"], &channels = elements["Channel"];
  if (images.empty()) return;
  const Entries& pixels = images.front();
  // The colours of a pixel count among the channels.
  const double samples = !channels.empty() ? number_in(channels.front(), "SamplesPerPixel", 1) : 1;
  const std::string order = text_in(pixels, "DimensionOrder", "XYZCT");
  for (const char kind : std::string(order.rbegin(), order.rend()))
    if (kind != 'X' && kind != 'Y')
      add_axis(kind, number_in(pixels, std::string("Size") + kind, 1) / (kind == 'C' ? samples : 1));
  if (images.size() > 1)
    throw InputError("the file holds {} separate images; save the one that you need by itself",
                     images.size());
  for (const Entries& data : elements["TiffData"]) {
    double plane = 0;
    for (const auto& [kind, length] : axes)
      plane = plane * static_cast<double>(length) + number_in(data, std::string("First") + kind, 0);
    const double place = number_in(data, "IFD", 0), count = number_in(data, "PlaneCount", 1);
    for (int n = 0; place != plane && n < count && std::max(std::abs(plane), std::abs(place)) + count < 1e7;
         ++n)
      moved_planes[static_cast<int>(plane) + n] = static_cast<int>(place) + n;
  }
  may_be_mislabelled =
      axes.size() == 1 && axes[0].kind == 'C' && axes[0].length > 4 &&
      std::ranges::none_of(channels, [](const Entries& channel) { return channel.contains("Name"); });
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("PhysicalSize") + "XYZ"[axis];
    const std::optional<double> metres = metres_in(text_in(pixels, name + "Unit", "um"));
    voxel.edges[axis] = number_in(pixels, name, 0) * metres.value_or(1);
    if (axis == 0) voxel.is_in_metres = metres.has_value();
  }
}

void StackHeader::read_shaped(const std::string& description, int width, int height, int colours) {
  const auto tree = nlohmann::json::parse(description, nullptr, false);
  if (!tree.contains("shape") || !tree["shape"].is_array()) return;
  Entries entries;
  for (const auto& [name, value] : tree.items())
    if (value.is_primitive()) entries[name] = value.is_string() ? value.get<std::string>() : value.dump();
  std::vector<double> shape;
  for (const auto& length : tree["shape"]) shape.push_back(length.is_number() ? length.get<double>() : 0);
  const std::array<double, 2> picture{1.0 * height, 1.0 * width};
  const auto rows = std::find_end(shape.begin(), shape.end(), picture.begin(), picture.end()) - shape.begin();
  if (rows == std::ssize(shape)) return;
  std::string names = text_in(entries, "axes");
  names.resize(shape.size(), '?');
  if (names[rows] != '?' && names[rows] != 'Y')
    throw InputError("its pages are not pictures in y and x, as its axes are {}; save it with those two last",
                     names);
  // It takes three or four planes for colours. They are that only in a stack of more such pictures.
  const bool is_alone = std::all_of(shape.begin(), shape.begin() + std::max<std::ptrdiff_t>(rows - 1, 0),
                                    [](double n) { return n == 1; });
  const bool ends_in_colours = colours > 1 && rows > 0 && shape[rows - 1] == colours;
  colours_are_planes = ends_in_colours && (names[rows - 1] == '?' ? is_alone : names[rows - 1] != 'S');
  for (int n = 0; n < rows - (ends_in_colours && !colours_are_planes ? 1 : 0); ++n)
    add_axis(std::string_view("ZCT").find(names[n]) == std::string_view::npos ? '?' : names[n], shape[n]);
  if (std::ranges::count(axes, 'Z', &Axis::kind) == 0) {
    const auto unknown_length = [](const Axis& axis) { return axis.kind == '?' ? axis.length : 0; };
    if (const auto longest = std::ranges::max_element(axes, {}, unknown_length);
        longest != axes.end() && longest->kind == '?')
      longest->kind = 'Z';
  }
  may_be_unpaged = text_in(entries, "truncated") == "true";
  read_calibration(entries);
}

double StackHeader::plane_count() const {
  double count = 1;
  for (const Axis& axis : axes) count *= static_cast<double>(axis.length);
  return count;
}

bool StackHeader::has_choice() const { return std::ranges::count(axes, 'Z', &Axis::kind) < std::ssize(axes); }

std::vector<int> StackHeader::choose_planes(const ImageRequest& request, int present, Warnings& notes) const {
  if (!request.has_only_slices && !axes.empty() && !has_choice() && plane_count() < present)
    notes.push_back(
        fmt::format("The file's first stack has {:.0f} slices, and {:.0f} more pictures follow it. All are "
                    "taken as slices.",
                    plane_count(), present - plane_count()));
  if (request.has_only_slices || (!has_choice() && moved_planes.empty())) return indices(present);
  const auto noun = [](const Axis& axis) {
    return axis.kind == 'T' ? "time" : axis.kind == 'Z' ? "slice" : "channel";
  };
  if (may_be_mislabelled && !request.channel && !request.frame) {
    if (axes[0].kind != 'Z')
      notes.push_back(
          fmt::format("The file calls its {0} pictures {1}s. They are taken as slices; if they are {1}s, "
                      "image.channel picks one.",
                      present, noun(axes[0])));
    return indices(present);
  }
  if (plane_count() != present)
    throw InputError("its description names {:.0f} pictures, but it has {}; save one stack by itself",
                     plane_count(), present);
  const auto others = std::ssize(axes) - std::ranges::count(axes, 'Z', &Axis::kind);
  std::vector<int> planes{0};
  for (const Axis& axis : axes) {
    const bool is_frame = (others == 1 && axis.kind == 'T' && request.frame) ||
                          (others > 1 && &axis == &*std::ranges::find_if(axes, [](const Axis& each) {
                             return each.kind != 'Z' && each.kind != 'C';
                           }));
    const std::optional<int> chosen = is_frame ? request.frame : request.channel;
    if (axis.kind != 'Z' && chosen.value_or(axis.length) >= axis.length)
      throw InputError("the stack has {}; pick one with image.{}, from 0 to {}{}",
                       counted(axis.length, noun(axis)), is_frame ? "frame" : "channel", axis.length - 1,
                       is_frame           ? ", and the channel with image.channel"
                       : axes.size() == 1 ? ", or give image.channel = \"slices\" if they are slices"
                                          : "");
    std::vector<int> finer;
    for (const int plane : planes)
      for (int n = 0; n < axis.length; ++n)
        if (axis.kind == 'Z' || n == chosen) finer.push_back(plane * static_cast<int>(axis.length) + n);
    planes = std::move(finer);
  }
  for (int& plane : planes) {
    if (moved_planes.contains(plane)) plane = moved_planes.at(plane);
    if (plane < 0 || plane >= present)
      throw InputError("its description names the missing page {}; save the file again", plane);
  }
  return planes;
}

}  // namespace fieldline
