// What --parts needs in order to come out even.
#pragma once

#include <span>

#include "loop/parts/placer.h"

namespace cleave::engine {

Amount total_of(std::span<const WrittenPart> parts);

// Reads the whole table, and writes nothing.
Amount measure_table(Run& run, const Table& table);

// How far from the mean a part of plain input may be.
struct Leeway {
  double fraction = 0;
  double records = 0;
};
inline constexpr Leeway promised_leeway{0.02, 2};
// In a plan, the bounds between tasks and the cuts within each add up to the promised leeway.
inline constexpr Leeway leeway_between_tasks{0.0015, 1};
inline constexpr Leeway leeway_within_task{0.018, 1};

// Whether these parts keep the promise of --parts `wanted`.
bool is_even(std::span<const WrittenPart> parts, uint64_t wanted, bool from_compressed, Leeway leeway);

}  // namespace cleave::engine
