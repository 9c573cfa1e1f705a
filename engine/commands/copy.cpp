// split and merge: one table, written with cuts or without.
#include "commands/commands.h"
#include "commands/gen/sample_inputs.h"
#include "job/bad_inputs.h"
#include "job/output/output.h"

namespace cleave::engine {
namespace {

Report copy(Run& run, Inputs inputs, Output& output) {
  const auto write = [&](Table& table) {
    require_bytes(table);
    const Cutting cutting = output.prepare(table);
    Report report;
    table.describe(report);
    output.commit(write_parts(run, std::span(&cutting, 1), output.destination()).front(), report);
    return report;
  };
  return with_table(run, std::move(inputs), write, [&](Table& table) { return output.validate(table); });
}

}  // namespace

Report split(Run& run) {
  Output output(run, Output::folder);
  return copy(run, list_inputs(run, output.expansion()), output);
}

Report merge(Run& run) {
  Output output(run, Output::file);
  return copy(run, list_inputs(run, output.expansion()), output);
}

Report gen(Run& run) {
  Output output(run, Output::file);
  return copy(run, sample_inputs(run), output);
}

}  // namespace cleave::engine
