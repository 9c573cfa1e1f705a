// From tables to staged parts: plans the tasks, runs them, and sees that each rule's promise is kept.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "job/output/earlier_parts.h"
#include "job/output/names.h"
#include "loop/parts/part_writer.h"

namespace cleave::engine {

// How one table is to be written.
struct Cutting {
  const Table* table = nullptr;
  Rule rule;
  Compression compression;
  bool keeps_bom = true;
  bool checksums = false;
  RecordLimits limits;
  Placer::Namer namer;
  // Set if cleave chose the number of parts. Given the parts of a pass, it may return a better number.
  std::function<std::optional<uint64_t>(std::span<const WrittenPart>)> recount;
  std::function<void(const Block&)> observer;  // if set, sees each batch before it is cut, on any thread
  std::optional<Task> range;                   // where only some of the table is this job's to write
  std::optional<EarlierParts> earlier;

  io::Codec codec() const { return static_cast<io::Codec>(compression.codec); }
  std::string prefix() const { return keeps_bom ? table->bom_and_header() : table->header(); }
};

inline PartNames part_names(const Job& job, const Cutting& cutting) {
  return {job.name_template, cutting.table->inputs(), cutting.codec(),
          cutting.earlier ? cutting.earlier->extension : std::nullopt};
}

// The cutting's own limits, tightened to what fits a part under --size.
RecordLimits record_limits(const Cutting& cutting);

// Throws past --max-parts.
void require_few_enough(const Job& job, uint64_t parts);

// The parts of each table, in order. They are sealed, but not yet finished or published.
std::vector<std::vector<WrittenPart>> write_parts(Run& run, std::span<const Cutting> cuttings,
                                                  io::Destination& destination);

}  // namespace cleave::engine
