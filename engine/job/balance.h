// What --parts needs in order to come out even.
#pragma once

#include <span>
#include <vector>

#include "loop/parts/placer.h"

namespace cleave::engine {

// Some whole inputs, and the parts that are made of them.
struct Share {
  size_t first_input = 0;
  size_t end_input = 0;
  uint64_t first_part = 0;
  uint64_t parts = 0;
};

// Divides the inputs wherever a cut between two of them keeps the parts even. A compressed stream has one
// decoder, so this is what lets several work at once.
std::vector<Share> share_out(std::span<const io::Entry> inputs, uint64_t parts);

Amount total_of(std::span<const WrittenPart> parts);

// Reads the whole table, and writes nothing.
Amount measure_table(Run& run, const Table& table);

// How far from the mean a part of plain input may be.
struct Leeway {
  double fraction = 0;
  double records = 0;
};
inline constexpr Leeway promised_leeway{0.02, 2};
// A plan spends a little of it on where its tasks end, and leaves the rest to each task.
inline constexpr Leeway leeway_between_tasks{0.0015, 1};
inline constexpr Leeway leeway_within_task{0.018, 1};

// Whether these parts keep the promise of --parts `wanted`.
bool is_even(std::span<const WrittenPart> parts, uint64_t wanted, bool from_compressed, Leeway leeway);

}  // namespace cleave::engine
