#include "job/balance.h"

#include <algorithm>
#include <cmath>

#include "loop/loop.h"

namespace cleave::engine {

Amount total_of(std::span<const WrittenPart> parts) {
  Amount total;
  for (const WrittenPart& part : parts) total += part.amount;
  return total;
}

Amount measure_table(Run& run, const Table& table) {
  Amount total;
  const auto add = [&](Block& block) { total += amount_of(block.batch.records); };
  const Task task = whole_table(table);
  run_loop(run, std::span(&task, 1), [&](size_t) { return Consumer{{{{"sum up", in_order}, add}}}; });
  return total;
}

bool is_even(std::span<const WrittenPart> parts, uint64_t wanted, bool from_compressed, Leeway leeway) {
  const Amount total = total_of(parts);
  if (parts.size() != std::clamp<uint64_t>(total.rows, 1, wanted)) return false;
  if (total.rows != 0 && parts.front().amount.rows == 0) return false;
  // Compressed input is promised only the count, so a large one is not read again to even its parts out.
  constexpr uint64_t cheap_to_repeat_bytes = 256 * io::MiB;
  if (from_compressed && total.bytes > cheap_to_repeat_bytes) return true;
  const double mean = static_cast<double>(total.bytes) / static_cast<double>(parts.size());
  const uint64_t record_bytes =
      std::ranges::max(parts, {}, &WrittenPart::last_record_bytes).last_record_bytes;
  const double allowed =
      (from_compressed ? 0.08 : leeway.fraction) * mean + leeway.records * static_cast<double>(record_bytes);
  return std::ranges::all_of(parts, [&](const WrittenPart& part) {
    return std::abs(static_cast<double>(part.amount.bytes) - mean) <= allowed;
  });
}

}  // namespace cleave::engine
