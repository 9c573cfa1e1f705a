#include "job/choice.h"

#include <fmt/core.h>

#include "formats/file_name.h"
#include "job/part_count.h"
#include "loaders/targets.h"

namespace cleave::engine {
namespace {

bool writes_one_file(const Job& job) { return job.command == Command::merge || job.command == Command::gen; }

RecordLimits limits_of(const Target& target) {
  RecordLimits limits{.most_bytes = target.most_record_bytes};
  if (target.most_record_bytes != UINT64_MAX) {
    limits.too_long_cause = fmt::format("is longer than the {} MB that {} loads in a row",
                                        target.most_record_bytes / io::MiB, target.title);
    limits.too_long_advice = "shorten it, or leave out --for";
  }
  if (!target.reads_line_breaks) {
    limits.line_break_cause = fmt::format("has a line break in a cell, which {} cannot read", target.title);
    limits.line_break_advice = "take it out, or leave out --for";
  }
  return limits;
}

void fill_in(Run& run, const Target& target, bool needs_rule, Cutting& cutting) {
  const Job& job = run.job();
  // One file has the name that it was given, so its suffix has the last word.
  if (!stated_compression(job) && !writes_one_file(job)) cutting.compression.codec = target.codec;
  cutting.keeps_bom = false;
  cutting.limits = limits_of(target);
  cutting.limits.check = RowCheck::for_loader;
  if (!needs_rule) return;
  const bool has_size = job.by.empty() && total_size(cutting.table->inputs().entries) != io::unknown_size;
  if (target.readers != 0 && has_size) return choose_part_count(run, target, cutting);
  cutting.rule.size_bytes = target.size_bytes;
  if (target.readers != 0) {
    run.tally().note(fmt::format("cut at {} bytes, not into {} parts, since {} has no size beforehand",
                                 target.size_bytes, target.readers,
                                 job.by.empty() ? "a pipe" : "a --by folder"));
  }
}

}  // namespace

std::optional<Compression> stated_compression(const Job& job) {
  if (job.compression) return job.compression;
  const std::string_view name = writes_one_file(job) ? job.output : job.name_template;
  const io::Codec codec = codec_by_suffix(io::is_url(name) ? name.substr(0, name.find('?')) : name);
  return codec == io::Codec::none ? std::nullopt
                                  : std::optional(Compression{static_cast<Compression::Codec>(codec)});
}

void validate_target(const Job& job) {
  if (job.target.empty()) return;
  const Target target = target_named(job.target);
  if (!target.reads_zstd &&
      stated_compression(job).value_or(Compression{}).codec == Compression::Codec::zstd) {
    throw Error(Code::usage, "--for", fmt::format("{} cannot load zstd", target.title),
                "pass --compress gzip or --compress none");
  }
}

namespace {

Cutting choose(Run& run, const Table& table, io::Codec default_codec, bool may_choose_rule) {
  const Job& job = run.job();
  const Compression by_default{static_cast<Compression::Codec>(default_codec)};
  Cutting cutting{.table = &table,
                  .rule = writes_one_file(job) ? Rule{} : job.rule,
                  .compression = stated_compression(job).value_or(by_default),
                  .checksums = !job.manifest.empty() && !job.dry_run};
  const bool needs_rule =
      may_choose_rule && !writes_one_file(job) && !job.rule.rows && !job.rule.size_bytes && !job.rule.parts;
  if (job.delete_source) cutting.limits.check = RowCheck::bad_rows;
  if (!job.target.empty()) {
    fill_in(run, target_named(job.target), needs_rule, cutting);
  } else if (needs_rule && job.command == Command::compact) {
    cutting.rule.size_bytes = compact_size_bytes;
  }
  return cutting;
}

}  // namespace

Cutting choose_cutting(Run& run, const Table& table, io::Codec default_codec) {
  return choose(run, table, default_codec, true);
}

RecordLimits choose_limits(Run& run, const Table& table) {
  return record_limits(choose(run, table, io::Codec::none, false));
}

}  // namespace cleave::engine
