// Name templates, globs and the natural order.
#include "job/output/names.h"

#include <fnmatch.h>

#include <algorithm>
#include <sstream>

#include "formats/file_name.h"
#include "fuzz/target.h"
#include "table/inputs/glob.h"
#include "table/inputs/natural_order.h"

namespace cleave::fuzz {
namespace {

using namespace std::string_literals;
using Steps = std::vector<std::string>;

Steps steps_of(const std::string& path) {
  Steps steps;
  std::istringstream text(path);
  for (std::string step; std::getline(text, step, '/');) {
    if (!step.empty()) steps.push_back(step);
  }
  return steps;
}

// Keeps, step by step of the pattern, how many of the path's steps may have been used.
bool reference_matches(const Steps& pattern, const Steps& path) {
  std::vector<bool> reached(path.size() + 1);
  reached[0] = true;
  for (const std::string& step : pattern) {
    std::vector<bool> next(reached.size());
    for (size_t used = 0; used <= path.size(); ++used) {
      next[used] = step == "**" ? reached[used] || (used > 0 && next[used - 1])
                                : used > 0 && reached[used - 1] &&
                                      fnmatch(step.c_str(), path[used - 1].c_str(), 0) == 0;
    }
    reached = next;
  }
  return reached.back();
}

void check_glob(const std::string& pattern, const Steps& steps) {
  const engine::Glob glob(pattern);
  const bool matches = reference_matches(steps_of(pattern), steps);
  std::string path;
  for (const std::string& step : steps) {
    require(!matches || glob.may_match_below(path), "the walk enters each folder above a match");
    path += (path.empty() ? "" : "/") + step;
  }
  require(glob.matches(path) == matches, "a glob matches what the reference does");
}

void check_template(const std::string& pattern, const std::string& input, io::Codec codec, uint64_t number) {
  const engine::FileName file = engine::take_name_apart(input);
  const auto names =
      unless_refused([&] { return engine::PartNames(pattern, file.stem, file.extension, codec); });
  if (!names) return;
  const std::string name = names->name(number);
  require(name.find('/') == std::string::npos, "a part stays in its folder");
  require(names->number_in(name) == number, "the next job knows a part by its name");
  require(codec == io::Codec::none || engine::codec_by_suffix(name) == codec, "a name tells its codec");
  if (const std::optional<uint64_t> found = names->number_in(input)) {
    require(input.starts_with(engine::without_codec_suffix(names->name(*found))),
            "no other file is taken for a part");
  }
}

void check_order(const std::string& left, const std::string& right, uint64_t number) {
  require(left == right || engine::naturally_before(left, right) != engine::naturally_before(right, left),
          "two names have one order");
  require(engine::naturally_before(left + std::to_string(number) + "_" + right,
                                   left + std::to_string(number + 1) + "_"),
          "names are in the order of their numbers");
}

void check_sort(const std::string& stem, const Steps& endings) {
  std::vector<io::Entry> files;
  for (const std::string& ending : endings) files.push_back({stem + ending});
  engine::sort_naturally(files, 0);
  Steps sorted;
  for (const io::Entry& file : files) sorted.push_back(file.path.substr(stem.size()));
  require(std::ranges::is_permutation(sorted, endings), "a sort keeps every file");
  require(std::ranges::is_sorted(files, engine::naturally_before, &io::Entry::path),
          "a list is in the natural order");
}

void run(Bytes bytes) {
  const io::Codec codec = bytes.one_of({io::Codec::none, io::Codec::gzip, io::Codec::zstd});
  const uint64_t number = (uint64_t{1} << bytes.number() % 63) - 1;
  const std::string pattern = bytes.word();
  const std::string path = bytes.word();
  const Steps steps = steps_of(path);
  check_glob(pattern, steps);
  if (!steps.empty()) check_template(pattern, steps.back(), codec, number);
  check_order(pattern, path, number);
  check_sort(pattern, steps);
}

}  // namespace

Target names() {
  return {"names",
          run,
          {"\0\3\0orders.csv"s, "\1\x14{stem}-{n:3}{ext}.gz\0lineitem.tbl.1.gz"s,
           "\2\0p{n}.csv\0p00012.csv.zst"s, "\0\0{n}{stem}{ext}\0a.gz.zst.gz"s,
           "\0\0**/day[0-9]*/**/?.csv\0a/b/day10/c/x.csv"s, "\0\0a/**/a/**/a/**/b\0a/a/a/a/a/a/b"s,
           "\0\0day-1\0-export-10/-export-9/-export-09/0/00/\xC3\xA9/-export-"s}};
}

}  // namespace cleave::fuzz
