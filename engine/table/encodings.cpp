#include "table/encodings.h"

#include "io/text.h"
#include "simd/classes.h"

namespace cleave::engine {

void Encodings::look_at(size_t input, uint64_t offset, std::string_view records) {
  if (verdicts_.empty()) return;
  const uint64_t rank = ~offset << 1U;
  uint64_t known = verdicts_[input].load(std::memory_order_relaxed);
  if (known >= rank) return;
  const std::string_view rest = records.substr(simd::ascii_prefix_size(records));
  if (rest.empty()) return;
  const std::string_view line = rest.substr(0, rest.find('\n'));
  const std::string_view text = line.substr(0, line.find('\r'));
  const uint64_t verdict = rank | (io::is_utf8(text) ? 1U : 0U);
  while (known < verdict && !verdicts_[input].compare_exchange_weak(known, verdict)) {
  }
}

std::optional<bool> Encodings::is_utf8(size_t input) const {
  const uint64_t verdict = input < verdicts_.size() ? verdicts_[input].load() : 0;
  return verdict == 0 ? std::nullopt : std::optional((verdict & 1U) != 0);
}

std::optional<size_t> Encodings::first_input(bool utf8) const {
  for (size_t input = 0; input < verdicts_.size(); ++input) {
    if (is_utf8(input) == utf8) return input;
  }
  return std::nullopt;
}

Error mixed_encodings(const std::string& other_path, const std::string& utf8_path) {
  return {Code::mismatch, other_path, "is not UTF-8, but " + utf8_path + " is",
          "convert it alone first, with cleave merge --encoding NAME; or pass --encoding none to mix the "
          "bytes as they are"};
}

}  // namespace cleave::engine
