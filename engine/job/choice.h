// From flags to decisions: how a job writes one table.
#pragma once

#include <optional>

#include "job/cutting.h"

namespace cleave::engine {

inline constexpr uint64_t compact_size_bytes = 256 * io::MiB;

// As --compress says, or else the suffix of the output's name.
std::optional<Compression> stated_compression(const Job& job);

// Refuses a --for that names no target, or one that cannot load the stated codec.
void validate_target(const Job& job);

// All but the namer. What the flags leave open comes from --for, and else from the defaults.
Cutting choose_cutting(Run& run, const Table& table, io::Codec default_codec = io::Codec::none);

// What those parts could not take, without the cost of choosing a rule.
RecordLimits choose_limits(Run& run, const Table& table);

}  // namespace cleave::engine
