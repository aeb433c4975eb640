#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace examples::volume {

/// With a question mark for each control character, so that a terminal only shows it.
inline std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return text;
}

/// The same in every locale.
inline std::string FormatNumber(double value, int digits) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr};
}

} // namespace examples::volume
