#include "loaders/targets.h"

#include <fmt/core.h>

#include <algorithm>

#include "cleave/error.hpp"
#include "formats/delimited/cells.h"
#include "io/buffer.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

using Codec = Compression::Codec;

constexpr uint64_t megabyte = 1'000'000;

// Where a vendor writes "MB", a minimum is read as the larger unit, so that it holds either way. So is a
// maximum, so that nothing that would load is refused.
constexpr Target targets[] = {
    {.loader = Loader::snowflake,
     .name = "snowflake",
     .title = "Snowflake",
     .codec = Codec::gzip,
     .size_bytes = 200 * megabyte},
    {.loader = Loader::synapse,
     .name = "synapse",
     .title = "Synapse",
     .codec = Codec::gzip,
     .size_bytes = 256 * io::MiB,
     .least_part_bytes = 4 * io::MiB,
     .reads_zstd = false,
     .skips_hidden_names = true},
    {.loader = Loader::redshift,
     .name = "redshift",
     .title = "Redshift",
     .codec = Codec::gzip,
     .size_bytes = 125 * megabyte,
     .takes_multiples = true,
     .least_part_bytes = io::MiB,
     .most_record_bytes = 4 * io::MiB},
    {.loader = Loader::bigquery,
     .name = "bigquery",
     .title = "BigQuery",
     .size_bytes = 256 * io::MiB,
     .most_record_bytes = 100 * io::MiB,
     .most_gzip_bytes = uint64_t{4096} * io::MiB,
     .reads_zstd = false},
    {.loader = Loader::spark,
     .name = "spark",
     .title = "Spark",
     .size_bytes = 256 * io::MiB,
     .skips_hidden_names = true,
     .needs_codec_suffix = true},
    {.loader = Loader::athena,
     .name = "athena",
     .title = "Athena",
     .codec = Codec::gzip,
     .size_bytes = 256 * io::MiB,
     .most_record_bytes = 32 * io::MiB,
     .reads_line_breaks = false,
     .skips_hidden_names = true,
     .needs_codec_suffix = true},
};

// 0 unless all of `text` is a number.
uint32_t number_in(std::string_view text) {
  const uint64_t number = io::parse_number(text).value_or(0);
  return number <= UINT32_MAX ? static_cast<uint32_t>(number) : 0;
}

uint64_t synapse_readers(std::string_view level) {
  constexpr uint32_t readers_a_node = 60;
  constexpr uint32_t units_a_node = 500;
  if (level.starts_with("dw")) level.remove_prefix(2);
  if (level.ends_with('c')) level.remove_suffix(1);
  const uint32_t units = number_in(level);
  if (units < 100 || units > 30'000 || units % 100 != 0) {
    throw Error(Code::usage, "--for", "synapse needs the pool's service level, from DW100c to DW30000c",
                "write it as in synapse:DW6000c");
  }
  return uint64_t{readers_a_node} * std::max(1U, units / units_a_node);
}

uint64_t redshift_readers(std::string_view slices) {
  if (const uint32_t count = number_in(slices); count != 0) return count;
  throw Error(Code::usage, "--for", "redshift needs the cluster's number of slices",
              "write it as in redshift:16; SELECT COUNT(*) FROM stv_slices gives it");
}

}  // namespace

Target target_named(std::string_view text) {
  const std::string folded = folded_name(text);
  const size_t colon = folded.find(':');
  const std::string detail = colon == std::string::npos ? "" : folded.substr(colon + 1);
  const auto* found = std::ranges::find(targets, std::string_view(folded).substr(0, colon), &Target::name);
  if (found == std::end(targets)) {
    throw Error(Code::usage, "--for", fmt::format("there is no target '{}'", text),
                "choose snowflake, synapse:DW6000c, redshift:SLICES, bigquery, spark or athena");
  }
  Target target = *found;
  if (target.loader == Loader::synapse) target.readers = synapse_readers(detail);
  if (target.loader == Loader::redshift) target.readers = redshift_readers(detail);
  if (target.readers == 0 && colon != std::string::npos)
    throw Error(Code::usage, "--for", fmt::format("{} takes nothing after a colon", target.name));
  return target;
}

}  // namespace cleave::engine
