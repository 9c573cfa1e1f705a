// Runs the one loop for a PieceJob.
#include "cleave/pieces.hpp"

#include <algorithm>
#include <exception>

#include "commands/commands.h"
#include "commands/pieces/caller_rule.h"
#include "commands/pieces/named_pieces.h"
#include "commands/pieces/round_robin.h"
#include "job/balance.h"
#include "job/validate.h"
#include "loop/parts/part_writer.h"

namespace cleave {
namespace engine {
namespace {

using Framing = PieceJob::Framing;

void validate_output(const PieceJob& job) {
  const auto require = [](bool holds, const char* cause) {
    if (!holds) throw Error(Code::usage, "", cause);
  };
  require((job.rule != nullptr) != (job.round_robin != 0), "pieces need either a rule or a round robin");
  require(job.round_robin == 0 || job.framing != Framing::bytes, "bytes have no records to deal in turn");
  require(job.round_robin == 0 || job.only_piece.value_or(0) < job.round_robin,
          "the round robin has no such piece");
  require(job.descriptor || job.name, "pieces need names");
  require(!job.descriptor || !job.filter, "a descriptor and a filter exclude each other");
}

Job reading_of(const PieceJob& pieces) {
  const bool is_csv = pieces.framing == Framing::csv;
  if (is_csv && pieces.first_offset != 0) throw Error(Code::usage, "", "CSV is read from its start");
  Job job{.command = Command::count,
          .inputs = {pieces.input},
          .format = is_csv ? pieces.format : Format{},
          .tuning = pieces.tuning,
          .cancelled = pieces.cancelled};
  validate(job);
  return job;
}

Table open_table(Run& run, const PieceJob& job) {
  Inputs inputs = list_inputs(run);
  if (!inputs.one_named_file && !inputs.has_pipe()) throw Error(Code::usage, job.input, "is not one file");
  if (job.framing == Framing::csv) return {run, std::move(inputs)};
  const auto terminator = job.framing == Framing::lines ? std::optional(job.terminator) : std::nullopt;
  return {run, std::move(inputs), {terminator, job.most_held_bytes}};
}

// Each lane of a round robin gets one write from a block, so blocks grow with their number.
Harness harness_for(const PieceJob& job) {
  constexpr uint64_t write_bytes = 16 * io::KiB;
  constexpr uint64_t most_lanes = 512;
  const uint64_t lanes = job.only_piece ? 1 : std::min(job.round_robin, most_lanes);
  return {.block_bytes = std::max<size_t>(Harness().block_bytes, lanes * write_bytes)};
}

PartForm form_of(const Table& table, const PieceJob& job) {
  PartForm form{.many_open = job.round_robin != 0, .at_once = table.inputs().has_pipe()};
  form.opening = form.prefix = table.bom_and_header();
  return form;
}

void copy_to_pieces(Run& run, const Table& table, const PieceJob& job, io::Destination& destination) {
  const PartForm form = form_of(table, job);
  PartTask task{.range = whole_table(table),
                .form = &form,
                .namer = [](std::string_view, uint64_t) { return std::string(); },
                .least_parts = job.least_pieces};
  task.range.first_offset = job.first_offset;
  Consumer consumer;
  if (job.rule) {
    task.setting.stored_bytes = task.range.size_bytes();
    task.setting.make_own_rule = [&] { return adapt_rule(*job.rule, form.prefix.size(), !table.raw()); };
  } else {
    consumer.steps = round_robin_steps(run.io().buffers(), job.round_robin, job.only_piece);
    if (job.only_piece) task.least_parts = job.least_pieces > *job.only_piece ? 1 : 0;
  }
  std::vector<WrittenPart> written;
  Consumer writer = make_part_writer(run, task, destination, written);
  std::ranges::move(writer.steps, std::back_inserter(consumer.steps));
  consumer.finish = std::move(writer.finish);
  run_loop(run, std::span(&task.range, 1), [&](size_t) { return std::move(consumer); });
}

}  // namespace

void run_piece_job(const PieceJob& job, const Harness& harness) {
  validate_output(job);
  Run run(reading_of(job), harness);
  const Table table = open_table(run, job);
  // A round robin deals only the piece that is wanted.
  const auto destination = open_named_pieces(run.io(), job, job.rule ? job.only_piece : std::nullopt);
  std::exception_ptr failure;
  try {
    copy_to_pieces(run, table, job, *destination);
  } catch (const PastOnlyPiece&) {
  } catch (...) {
    failure = std::current_exception();
  }
  // Even after a failure, since the pieces before it may still be filling.
  destination->finish();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace engine

void write_pieces(const PieceJob& job) { engine::run_piece_job(job, engine::harness_for(job)); }

uint64_t measure_stretches(const PieceJob& job) {
  engine::Run run(engine::reading_of(job), {});
  const uint64_t bytes = engine::measure_table(run, engine::open_table(run, job)).bytes;
  return bytes - std::min(bytes, job.first_offset);
}

}  // namespace cleave
