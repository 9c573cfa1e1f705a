// Keeps UTF-8 and other encodings out of one table. Each input is judged by its first record beyond ASCII.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>
#include <vector>

#include "cleave/error.hpp"

namespace cleave::engine {

// Safe on any thread, and in any order of an input's blocks.
class Encodings {
 public:
  explicit Encodings(size_t inputs) : verdicts_(inputs) {}

  // `records` are whole, and start at this offset in the input.
  void look_at(size_t input, uint64_t offset, std::string_view records);

  // Nothing, for an input that has only ASCII so far.
  std::optional<bool> is_utf8(size_t input) const;
  std::optional<size_t> first_input(bool utf8) const;

 private:
  // (~offset << 1) | is_utf8, so an atomic maximum keeps the earliest record. 0 means ASCII so far.
  std::vector<std::atomic<uint64_t>> verdicts_;
};

Error mixed_encodings(const std::string& other_path, const std::string& utf8_path);

}  // namespace cleave::engine
