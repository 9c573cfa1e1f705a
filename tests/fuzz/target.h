// A fuzz target: a function that takes any bytes, and throws where the code under test breaks a promise.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/error.hpp"

namespace cleave::fuzz {

// The fuzzer's bytes, taken from the front. Past their end all is zero or empty.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : rest_(bytes) {}

  uint8_t number() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : static_cast<uint8_t>(taken.front());
  }

  template <typename Choice, size_t Count>
  const Choice& one_of(const Choice (&choices)[Count]) {
    return choices[number() % Count];
  }

  // Up to the next separator, which is dropped.
  std::string_view until(char separator) {
    const std::string_view taken = take(rest_.find(separator));
    take(1);
    return taken;
  }

  // As a command line or a folder would give it, so without a NUL.
  std::string word() { return std::string(until('\0')); }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

struct Target {
  std::string name;
  void (*run)(Bytes bytes);
  std::vector<std::string> seeds;
};

inline void require(bool kept, const char* promise) {
  if (!kept) throw std::logic_error(std::string("broken promise: ") + promise);
}

// What `parse` returns, or nothing if it refuses its text. Any other failure passes through.
template <typename Parse>
auto unless_refused(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    if (error.code() != Code::usage) throw;
    return std::nullopt;
  }
}

Target scanner();
Target table();
Target quantities();
Target names();
Target urls();
Target frames();

}  // namespace cleave::fuzz
