// Reads a source as the engine does, and checks its promises on the way.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cleave/error.hpp"
#include "read/local_source.h"
#include "support/errors.h"
#include "support/faults.h"
#include "support/random_bytes.h"

namespace cleave::io::test {

using cleave::test::failure_of;
using cleave::test::open_descriptors;
using cleave::test::random_bytes;
using Contents = std::vector<std::string>;

inline std::string bytes_of(const Extent& extent) {
  if (extent.bytes) return {extent.bytes.get(), extent.size_bytes};
  std::string bytes(extent.size_bytes, '\0');
  extent.file->read(extent.offset, bytes);
  return bytes;
}

// Adds each input to `contents` once it is complete.
inline void drain(Source& source, Contents& contents, uint64_t offset = 0) {
  std::string bytes;
  while (const std::optional<Extent> extent = source.next()) {
    ASSERT_EQ(extent->input, contents.size());
    ASSERT_EQ(extent->offset, offset + bytes.size());
    ASSERT_TRUE(extent->last || extent->size_bytes > 0);
    ASSERT_TRUE(extent->bytes || !bytes.empty()) << "the first extent is not loaded";
    bytes += bytes_of(*extent);
    if (!extent->last) continue;
    if (extent->file) extent->file->require_unchanged();
    contents.push_back(std::exchange(bytes, {}));
    offset = 0;
  }
}

inline Contents read_all(Context& context, const std::vector<Entry>& entries, const ReadRange& range = {}) {
  Contents contents;
  drain(*open_local_source(context, entries, range), contents, range.first_offset);
  return contents;
}

class ScriptedFaults final : public Faults {
 public:
  using Script = std::function<Verdict(const Call& call, size_t number)>;
  explicit ScriptedFaults(Script script) : script_(std::move(script)) {}
  Verdict before(const Call& call) override { return script_(call, calls_++); }
  size_t calls() const { return calls_; }

 private:
  Script script_;
  std::atomic<size_t> calls_ = 0;
};

}  // namespace cleave::io::test
