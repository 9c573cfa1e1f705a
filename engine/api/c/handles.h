// What the C API's opaque handles hold.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cleave/cleave.h"
#include "cleave/cleave.hpp"
#include "cleave/core.hpp"

// Refers to an error, since a copy could itself run out of memory.
struct cleave_error {
  cleave_code code = CLEAVE_OK;
  const char* message = "";
  const cleave::Error* details = nullptr;
};

struct cleave_report {
  explicit cleave_report(cleave::Report from = {}) : report(std::move(from)) {}

  cleave::Report report;
  mutable std::mutex json_mutex;
  mutable std::string json;  // made when it is first asked for
};

struct cleave_cuts {
  uint64_t header_end = 0;
  std::vector<cleave::Range> ranges;
  cleave_report table;
};

// How a call ended.
struct cleave_outcome {
  cleave_error error;
  std::exception_ptr thrown;  // keeps alive what `error` refers to
};

struct cleave_job {
  cleave::Job job;
  std::optional<std::string_view> buffer;

  std::atomic<bool> in_call = false;
  std::atomic<bool> cancelled = false;  // for good
  std::atomic<bool> stopped = false;    // by a callback, for this call

  cleave_outcome latest;
};
