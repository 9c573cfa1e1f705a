// What the core's functions share: a run that only reads, over files or over the caller's bytes.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "cleave/core.hpp"
#include "table/table.h"

namespace cleave::engine {

class ReadOnlyRun {
 public:
  ReadOnlyRun(const Job& job, std::optional<std::string_view> bytes, const Harness& harness,
              const Expansion& expansion = {});

  Run& run() { return run_; }
  const Table& table() const { return table_; }
  // Of what has been read so far.
  Report report();

 private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Run run_;
  Table table_;
};

// The public functions, with the knobs that tests turn.
Cuts find_cuts(const Job& job, std::optional<std::string_view> bytes, const Harness& harness);
Report read_chunks(const Job& job, const std::function<void(const RowChunk&)>& take,
                   std::optional<std::string_view> bytes, const Harness& harness);

}  // namespace cleave::engine
