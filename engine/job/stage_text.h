// Stages a file that is small enough to be written at once.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/sink.h"

namespace cleave::engine {

inline void stage_text(io::Destination& destination, const std::string& name, std::string_view text) {
  const std::unique_ptr<io::Sink> sink = destination.create(name, {.expected_bytes = text.size()});
  const io::OutputBytes piece{text};
  sink->write(0, std::span(&piece, 1));
  sink->seal(text.size());
}

}  // namespace cleave::engine
