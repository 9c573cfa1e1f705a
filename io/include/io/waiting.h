// Waits that a cancelled job can leave.
#pragma once

#include <chrono>
#include <future>

#include "io/context.h"

namespace cleave::io {

// How long any wait lasts before it looks for a reason to give up.
inline constexpr std::chrono::milliseconds check_interval{50};

// The result of another thread's work, unless the job is cancelled first.
template <class Result>
Result await(const Context& context, std::future<Result>& result) {
  while (result.wait_for(check_interval) != std::future_status::ready) context.check_cancelled();
  return result.get();
}

}  // namespace cleave::io
