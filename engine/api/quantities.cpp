#include "api/quantities.h"

#include <algorithm>
#include <optional>
#include <string>

#include "cleave/error.hpp"
#include "formats/characters.h"

namespace cleave::engine {
namespace {

__extension__ using Wide = unsigned __int128;

struct Quantity {
  Wide digits = 0;
  Wide divisor = 1;
  std::string unit;  // in lower case
};

std::optional<Quantity> take_apart(std::string_view text) {
  constexpr size_t most_digits = 20;
  Quantity quantity;
  size_t digits = 0;
  bool in_fraction = false;
  for (; !text.empty() && digits <= most_digits; text.remove_prefix(1)) {
    const char c = text.front();
    if (is_digit(c)) {
      quantity.digits = quantity.digits * 10 + static_cast<unsigned>(c - '0');
      quantity.divisor *= in_fraction ? 10 : 1;
      ++digits;
    } else if (c == '.' && !in_fraction) {
      in_fraction = true;
    } else if (c != '_' || digits == 0) {
      break;
    }
  }
  if (text.starts_with(' ')) text.remove_prefix(1);
  // 1.000 is a thousand to half the world, so a fraction needs a unit.
  if (digits == 0 || digits > most_digits || (in_fraction && text.empty())) return std::nullopt;
  for (const char c : text) quantity.unit += ascii_lower(c);
  return quantity;
}

std::optional<uint64_t> scaled(const Quantity& quantity, unsigned base) {
  Wide value = quantity.digits;
  if (!quantity.unit.empty() && quantity.unit != "b") {
    const size_t power = std::string_view("kmgt").find(quantity.unit[0]);
    if (power == std::string_view::npos) return std::nullopt;
    for (size_t step = 0; step <= power; ++step) value *= base;
  }
  value /= quantity.divisor;
  return value <= INT64_MAX ? std::optional(static_cast<uint64_t>(value)) : std::nullopt;
}

}  // namespace

uint64_t parse_count(std::string_view text) {
  const std::optional<Quantity> quantity = take_apart(text);
  if (quantity && quantity->unit.size() <= 1 && quantity->unit != "b") {
    if (const auto count = scaled(*quantity, 1000)) return *count;
  }
  throw Error(Code::usage, "", "'" + std::string(text) + "' is not a count",
              "write 2000000, 2_000_000 or 2M");
}

uint64_t parse_size(std::string_view text) {
  if (const std::optional<Quantity> quantity = take_apart(text); quantity && quantity->unit != "bb") {
    const std::string ending = quantity->unit.substr(std::min<size_t>(1, quantity->unit.size()));
    if (ending.empty() || ending == "b" || ending == "ib") {
      if (const auto size = scaled(*quantity, ending == "b" ? 1000 : 1024)) return *size;
    }
  }
  throw Error(Code::usage, "", "'" + std::string(text) + "' is not a size", "write 250MB, 256MiB or 4096");
}

}  // namespace cleave::engine
