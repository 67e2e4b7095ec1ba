#include "report/draw/canvas.hpp"

#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_STATIC
#include <stb/stb_truetype.h>

#include <filesystem>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/triangle.hpp"
#include "io/images/image_file.hpp"

asm(".pushsection .rodata\n.hidden fieldline_font\nfieldline_font: .incbin \"" FIELDLINE_FONT
    "\"\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const unsigned char fieldline_font[];

namespace fieldline::draw {
namespace {

const stbtt_fontinfo& font() {
  static const stbtt_fontinfo info = [] {
    stbtt_fontinfo loaded{};
    stbtt_InitFont(&loaded, fieldline_font, 0);
    return loaded;
  }();
  return info;
}

/// Calls `visit(glyph, x)` for each letter, and returns the width.
template <class Visit>
double lay_out(std::string_view utf8, float scale, Visit visit) {
  double x = 0;
  const std::string text = valid_utf8(utf8);
  for (const char32_t letter : std::filesystem::path(std::u8string(text.begin(), text.end())).u32string()) {
    const int glyph = stbtt_FindGlyphIndex(&font(), static_cast<int>(std::max(letter, U' ')));
    int advance = 0;
    stbtt_GetGlyphHMetrics(&font(), glyph, &advance, nullptr);
    visit(glyph, x);
    x += 1.0 * scale * advance;
  }
  return x;
}

float scale_for(double size) { return stbtt_ScaleForMappingEmToPixels(&font(), static_cast<float>(size)); }

}  // namespace

void Canvas::blend(int x, int y, const Color& color, double opacity) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
  Color& pixel = pixels_[std::size_t{1} * y * width_ + x];
  pixel = opacity >= 1 ? color : mix(pixel, color, opacity);
}

void Canvas::line(Spot from, Spot to, const Color& color, double thickness) {
  for (int y = static_cast<int>(std::min(from.y, to.y) - thickness); y <= std::max(from.y, to.y) + thickness;
       ++y)
    for (int x = static_cast<int>(std::min(from.x, to.x) - thickness);
         x <= std::max(from.x, to.x) + thickness; ++x) {
      const Vec3 center{x + 0.5, y + 0.5};
      const double apart = distance(center, closest_point_on_segment({from.x, from.y}, {to.x, to.y}, center));
      if (const double opacity = (thickness + 1) / 2 - apart; opacity > 0) blend(x, y, color, opacity);
    }
}

double Canvas::text_width(std::string_view utf8, double size) {
  return lay_out(utf8, scale_for(size), [](int, double) {});
}

void Canvas::text(Spot at, std::string_view utf8, double size, const Color& color, double anchor) {
  const double start = at.x - anchor * text_width(utf8, size);
  const float scale = scale_for(size);
  lay_out(utf8, scale, [&](int glyph, double offset) {
    const double x = std::floor(start + offset);
    int width = 0, height = 0, left = 0, top = 0;
    unsigned char* const bitmap =
        stbtt_GetGlyphBitmapSubpixel(&font(), scale, scale, static_cast<float>(start + offset - x), 0, glyph,
                                     &width, &height, &left, &top);
    for (int n = 0; n < width * height; ++n)
      blend(static_cast<int>(x) + left + n % width, static_cast<int>(at.y) + top + n / width, color,
            bitmap[n] / 255.0);
    stbtt_FreeBitmap(bitmap, nullptr);
  });
}

std::string Canvas::png() const { return format_png(width_, height_, pixels_); }

}  // namespace fieldline::draw
