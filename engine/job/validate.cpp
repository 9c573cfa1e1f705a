#include "job/validate.h"

#include <algorithm>
#include <string>

#include "cleave/error.hpp"
#include "formats/characters.h"
#include "job/choice.h"
#include "simd/scan.h"

namespace cleave::engine {
namespace {

void refuse_if(bool senseless, const char* cause, const char* advice = "") {
  if (senseless) throw Error(Code::usage, "", cause, advice);
}

void validate_long_delimiter(const Format& format) {
  refuse_if(format.long_delimiter.size() > simd::Delimiter::most_bytes, "a delimiter has at most 8 bytes");
  for (const char byte : format.long_delimiter) {
    refuse_if(is_digit(byte) || is_letter(byte),
              "a delimiter of several bytes cannot hold a letter or a digit",
              R"(give the delimiter itself, as in , or ~|~ or \x01, or else tab or none)");
    refuse_if(byte == '\n' || byte == '\r' || byte == format.quote.value_or('"') || byte == format.escape,
              "the delimiter cannot hold a line break, the quote or the escape");
  }
}

void validate_format(const Job& job) {
  const Format& format = job.format;
  for (const auto& given : {format.delimiter, format.quote, format.escape}) {
    const char special = given.value_or(Format::none);
    refuse_if(special == '\n' || special == '\r',
              "a line break cannot be the delimiter, the quote or the escape");
  }
  const char quote = format.quote.value_or('"');
  refuse_if(quote == ' ' || format.escape == ' ', "a space cannot be the quote or the escape");
  refuse_if(format.delimiter.value_or(Format::none) != Format::none &&
                (format.delimiter == quote || format.delimiter == format.escape),
            "the delimiter cannot be the quote or the escape too");
  validate_long_delimiter(format);
  refuse_if(format.header == false && (job.union_columns || job.drop_header || format.header_rows),
            "--union, --drop-header and --header-rows need a header", "leave out --no-header");
  refuse_if(format.header_rows == 0U || format.header_rows > 20U, "--header-rows takes from 1 to 20");
  refuse_if(format.keep_title && !job.target.empty(),
            "a loader would take the lines of --keep-title for rows", "leave it out, or leave out --for");
  refuse_if(format.max_record_bytes == 0, "--max-record must be at least 1");
  refuse_if(format.skip_last_records > 10'000, "--skip-last takes at most 10,000 records");
}

void validate_rule(const Job& job) {
  const Rule& rule = job.rule;
  const int rules =
      int{rule.rows.has_value()} + int{rule.size_bytes.has_value()} + int{rule.parts.has_value()};
  if (job.command == Command::gen) return refuse_if(!rule.rows, "gen needs --rows");
  refuse_if(rules > 1, "--rows, --size and --parts exclude each other", "choose one");
  refuse_if(rule.rows == 0U || rule.size_bytes == 0U || rule.parts == 0U,
            "--rows, --size and --parts must be at least 1");
  refuse_if((job.command == Command::split || job.command == Command::watch) && rules == 0 &&
                job.by.empty() && job.target.empty(),
            "no rule says where to cut", "pass --rows, --size, --parts, --by or --for");
  refuse_if(!job.by.empty() && rule.parts, "--by does not combine with --parts", "use --rows or --size");
  refuse_if(!job.by.empty() && !job.filter.empty(), "--by does not combine with --filter");
  refuse_if(job.drop_key && job.by.empty(), "--drop-key needs --by");
}

void validate_output(const Job& job) {
  const bool to_folder =
      job.command == Command::split || job.command == Command::compact || job.command == Command::watch;
  refuse_if(to_folder && job.output.empty() && job.filter.empty(), "no output folder", "pass -o DIR");
  refuse_if(to_folder && job.output == "-", "parts cannot go to standard output", "pass -o DIR, or --filter");
  const std::string_view name = to_folder ? job.name_template : job.output;
  for (const char* suffix :
       {".parquet", ".orc", ".avro", ".xlsx", ".xls", ".zip", ".xz", ".bz2", ".lz4", ".7z"}) {
    refuse_if(name.ends_with(suffix) && job.filter.empty(),
              "the output's suffix names a format that cleave does not write",
              "it writes text, plain or as .gz or .zst");
  }
  refuse_if(job.overwrite && job.append, "--overwrite and --append exclude each other", "choose one");
  refuse_if(!job.filter.empty() && (job.overwrite || job.append),
            "--filter writes no files, so --overwrite and --append mean nothing");
  refuse_if(job.command == Command::watch && job.manifest.find('/') != std::string::npos,
            "watch puts a manifest in each round's folder, so --manifest takes a name, not a path");
  refuse_if(job.compression && job.compression->codec == Compression::Codec::none && job.compression->level,
            "--compress none takes no level");
}

void validate_landing(const Job& job) {
  refuse_if(job.delete_source && job.command != Command::compact, "only compact takes --delete-source");
  if (job.command != Command::compact && job.command != Command::watch) return;
  refuse_if(job.inputs.size() != 1 || !job.files_from.empty(), "compact and watch take one folder",
            "choose files in it with --include and --exclude");
  refuse_if(!job.filter.empty(), "compact and watch take no --filter");
  refuse_if(job.delete_source && job.overwrite, "--overwrite would replace parts whose sources are gone",
            "leave it out: --delete-source numbers on from them");
  refuse_if(job.delete_source && !job.sync, "--delete-source needs the parts on stable storage first",
            "leave out --no-sync");
  refuse_if(job.command == Command::watch && (job.dry_run || !job.sync || job.overwrite),
            "watch takes no --dry-run, --no-sync or --overwrite");
  refuse_if(job.ready_marker.find('/') != std::string::npos, "--ready takes a name, not a path");
  refuse_if(job.poll_seconds == 0, "--poll must be at least 1");
}

void validate_plan(const Job& job) {
  refuse_if(job.command == Command::task && job.inputs.size() != 2, "task takes a plan and a task's number");
  refuse_if(job.command == Command::commit && job.inputs.size() != 1, "commit takes one plan");
  refuse_if(job.plan.empty() == job.tasks.has_value(), "--plan and --tasks need each other");
  if (job.plan.empty()) return;
  refuse_if(job.tasks == 0U || job.tasks > 10'000U, "--tasks takes from 1 to 10,000");
  refuse_if(job.plan == "-", "every task reads the plan, so it cannot go to standard output", "name a file");
  refuse_if(job.dry_run || !job.filter.empty(), "--plan does not combine with --dry-run or --filter");
  refuse_if(!job.by.empty() && (job.rule.rows || job.append),
            "under --plan, --by does not combine with --rows or --append", "use --size, or a new folder");
}

}  // namespace

void validate(const Job& job) {
  validate_plan(job);
  refuse_if(!job.from.empty() && (!job.inputs.empty() || !job.files_from.empty()),
            "--from takes the place of inputs", "give one or the other, and put the command in quotes");
  if (job.command == Command::gen) {
    refuse_if(!job.inputs.empty(), "gen takes no inputs", "name its file with -o");
  } else if (job.command == Command::verify && !job.manifest.empty()) {
    refuse_if(!job.inputs.empty() || !job.files_from.empty() || !job.from.empty(),
              "verify --manifest takes no inputs", "the manifest names the parts");
  } else {
    refuse_if(job.inputs.empty() && job.files_from.empty() && job.from.empty(), "no input",
              "name a file, a folder or a glob, or - for standard input");
  }
  refuse_if(job.command == Command::verify && job.against.empty() == job.manifest.empty(),
            "verify needs one thing to compare with", "pass --against INPUT... or --manifest FILE");
  refuse_if(std::ranges::count(job.inputs, "-") + std::ranges::count(job.against, "-") > 1,
            "standard input can be read only once");
  refuse_if(job.tuning.threads > 1024, "--threads takes at most 1024");
  validate_format(job);
  validate_rule(job);
  validate_output(job);
  validate_target(job);
  validate_landing(job);
}

}  // namespace cleave::engine
