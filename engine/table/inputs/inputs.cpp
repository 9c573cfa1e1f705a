#include "table/inputs/inputs.h"

#include <algorithm>
#include <future>
#include <optional>
#include <set>
#include <utility>

#include "formats/cursor.h"
#include "formats/separators.h"
#include "io/codec.h"
#include "io/text.h"
#include "io/volume.h"
#include "paths.h"
#include "table/inputs/glob.h"
#include "table/inputs/natural_order.h"
#include "table/inputs/no_data.h"

namespace cleave::engine {
namespace {

// A pattern without a slash is for names at any depth; either kind may name a folder.
std::vector<Glob> filters(const std::vector<std::string>& patterns) {
  std::vector<Glob> globs;
  globs.reserve(patterns.size());
  for (const std::string& pattern : patterns) {
    globs.emplace_back((pattern.find('/') >= pattern.size() - 1 ? "**/" : "") + pattern + "/**");
  }
  return globs;
}

bool any_matches(const std::vector<Glob>& globs, std::string_view path) {
  return std::ranges::any_of(globs, [&](const Glob& glob) { return glob.matches(path); });
}

// A pattern for a folder, or for everything, does not name the files that it takes in.
bool is_named_by(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    const std::string_view last_step = io::base_name(pattern);
    return last_step.find_first_not_of("*.") != std::string_view::npos && Glob(last_step).matches(name);
  });
}

// The files below `folder` that match `pattern`, or lie in a folder that does.
// A link such as latest.csv beside its file would put those rows into the table twice.
void drop_links_to_listed_files(Run& run, std::vector<io::Entry>& files, const std::string& canonical,
                                size_t folder_bytes) {
  if (std::ranges::none_of(files, &io::Entry::is_link)) return;
  // Each folder is a table of its own under compact, and one named key=value gives its rows another key.
  const auto in_table = [&](const io::Entry& file, const std::string& target) {
    const std::string_view below = io::folder_of(std::string_view(file.path).substr(folder_bytes));
    const bool is_apart = run.job().command == Command::compact || below.find('=') != std::string_view::npos;
    return std::pair(std::string(is_apart ? below : ""), target);
  };
  std::set<std::pair<std::string, std::string>> listed;
  for (const io::Entry& file : files) {
    if (!file.is_link) listed.insert(in_table(file, canonical + file.path.substr(folder_bytes)));
  }
  std::erase_if(files, [&](const io::Entry& file) {
    const bool is_second =
        file.is_link && !listed.insert(in_table(file, canonical_of(run, file.path))).second;
    if (is_second) run.tally().remark(Remark::link, 1, 0, file.path);
    return is_second;
  });
}

std::vector<io::Entry> expand(Run& run, const std::string& folder, const std::string& pattern,
                              const Expansion& expansion) {
  const Glob glob(pattern + "/**");
  const std::vector<Glob> include = filters(run.job().include);
  const std::vector<Glob> exclude = filters(run.job().exclude);
  const size_t folder_bytes = with_slash(folder).size();
  const auto passes_over = [&](std::string_view path) {
    if (!glob.may_match_below(path.substr(folder_bytes))) return true;
    const bool excluded = any_matches(exclude, path.substr(folder_bytes));
    if (excluded) run.tally().remark(Remark::excluded, 1);
    return excluded;
  };
  io::Listing listing =
      run.io().volume(folder).list(folder, {.name_prefix = pattern.substr(0, pattern.find_first_of("*?[\\/")),
                                            .details = expansion.details,
                                            .follow_links = !run.job().delete_source,
                                            .refuses_broken_links = run.job().command != Command::watch,
                                            .passes_over = passes_over});
  run.tally().remark(Remark::hidden_name, listing.hidden);
  run.tally().remark(Remark::link, listing.links);

  const std::string canonical = with_slash(canonical_of(run, folder));
  const auto is_left_out = [&](const io::Entry& file, std::string& canonical_path) {
    const std::string_view below = std::string_view(file.path).substr(folder_bytes);
    if (!pattern.empty() && !glob.matches(below)) return true;
    const bool excluded = (!include.empty() && !any_matches(include, below)) || any_matches(exclude, below);
    const bool own =
        expansion.is_output && expansion.is_output(canonical_path.replace(canonical.size(), SIZE_MAX, below));
    if (own || excluded) run.tally().remark(own ? Remark::own_output : Remark::excluded, 1);
    if (own || excluded) return true;
    const std::string_view name = io::base_name(below);
    const bool is_no_data = has_non_data_name(name) && !is_named_by(run.job().include, name);
    if (is_no_data) run.tally().remark(Remark::no_data, 1, 0, file.path);
    return is_no_data;
  };
  constexpr size_t files_worth_a_thread = 4096;
  run.io().cpu_pool().for_each_run("filter names", listing.files.size(), files_worth_a_thread, run.threads(),
                                   [&](size_t first, size_t count) {
                                     std::string canonical_path = canonical;
                                     for (io::Entry& file : std::span(listing.files).subspan(first, count)) {
                                       file.folder_bytes = static_cast<uint32_t>(folder_bytes);
                                       if (is_left_out(file, canonical_path)) file.path.clear();
                                     }
                                   });
  std::erase_if(listing.files, [](const io::Entry& file) { return file.path.empty(); });
  sort_naturally(listing.files, folder_bytes, &run.io());
  drop_links_to_listed_files(run, listing.files, canonical, folder_bytes);
  return std::move(listing.files);
}

std::vector<io::Entry> expand_glob(Run& run, const std::string& path, const Expansion& expansion) {
  const size_t slash = path.rfind('/', path.find_first_of("*?["));
  if (slash == std::string::npos) return expand(run, "", path, expansion);
  return expand(run, path.substr(0, std::max<size_t>(slash, 1)), path.substr(slash + 1), expansion);
}

struct Argument {
  std::string path;
  std::optional<io::Entry> entry;
};

// A shell may have expanded a glob into thousands of names, and each costs a call or a round trip.
std::vector<Argument> look_up(Run& run, std::span<const std::string> texts) {
  std::vector<Argument> arguments;
  arguments.reserve(texts.size());
  for (const std::string& text : texts) arguments.push_back({adopted(run, text)});
  if (texts.empty()) return arguments;
  const std::string& path = texts.front();
  run.io().pool_for(path).for_each_run("list", arguments.size(), io::is_url(path) ? 1 : 512,
                                       run.io().calls_at_once(path), [&](size_t first, size_t count) {
                                         run.io().check_cancelled();
                                         for (Argument& argument : std::span(arguments).subspan(first, count))
                                           argument.entry =
                                               run.io().volume(argument.path).stat(argument.path);
                                       });
  return arguments;
}

void add_input(Run& run, Argument& argument, const Expansion& expansion, std::vector<io::Entry>& entries) {
  if (argument.entry && !argument.entry->is_folder) return entries.push_back(std::move(*argument.entry));
  if (!argument.entry && !has_wildcards(argument.path)) {
    throw Error(Code::not_found, argument.path, "no such file or folder");
  }
  std::vector<io::Entry> files = argument.entry ? list_folder(run, argument.path, expansion)
                                                : expand_glob(run, argument.path, expansion);
  if (files.empty()) {
    throw Error(Code::not_found, argument.path, argument.entry ? "holds no file to read" : "matches no file",
                "names that start with _ or ., excluded files and the job's own output do not count, nor do "
                "notes and scripts unless --include names them");
  }
  if (entries.empty()) {
    entries = std::move(files);
  } else {
    entries.insert(entries.end(), std::move_iterator(files.begin()), std::move_iterator(files.end()));
  }
}

// One name a line; or, as `find -print0` writes them, with a NUL after each.
void add_names(std::string_view list, std::vector<std::string>& names) {
  if (list.starts_with(io::utf8_bom)) list.remove_prefix(io::utf8_bom.size());
  const char separator = list.find('\0') != std::string_view::npos ? '\0' : '\n';
  for (std::string_view name : split_at(list, separator)) {
    if (separator == '\n' && name.ends_with('\r')) name.remove_suffix(1);
    if (!name.empty()) names.emplace_back(name);
  }
}

}  // namespace

bool Inputs::has_pipe() const {
  return std::ranges::any_of(entries, [](const io::Entry& entry) { return entry.pipe != nullptr; });
}

uint64_t total_size(std::span<const io::Entry> entries) {
  uint64_t total = 0;
  for (const io::Entry& entry : entries) {
    if (entry.size_bytes == io::unknown_size) return io::unknown_size;
    total += entry.size_bytes;
  }
  return total;
}

std::unique_ptr<io::Source> Inputs::open(Run& run, size_t first, size_t end, const io::ReadRange& range,
                                         unsigned threads_ahead) const {
  const auto some = std::span(entries).subspan(first, end - first);
  std::unique_ptr<io::Source> stored = generate ? generate() : io::open_source(run.io(), some, range);
  if (run.wrap_sources && !range.peek) stored = run.wrap_sources(some, std::move(stored));
  const std::string& encoding = run.job().format.encoding;
  return io::decode(run.io(), some, std::move(stored),
                    {encoding == "none" ? "" : encoding, threads_ahead, entries.size() == 1,
                     entries.size() > 1 || run.job().delete_source || run.job().command == Command::watch});
}

std::vector<io::Entry> list_folder(Run& run, const std::string& folder, const Expansion& expansion) {
  return expand(run, folder, "", expansion);
}

Inputs list_inputs(Run& run, std::span<const std::string> arguments, const Expansion& expansion) {
  constexpr size_t at_once = 16384;

  Inputs inputs;
  inputs.entries.reserve(arguments.size());
  for (size_t begin = 0; begin < arguments.size(); begin += at_once) {
    for (Argument& argument :
         look_up(run, arguments.subspan(begin, std::min(at_once, arguments.size() - begin)))) {
      inputs.one_named_file =
          arguments.size() == 1 && argument.entry && !argument.entry->is_folder && !argument.entry->pipe;
      add_input(run, argument, expansion, inputs.entries);
    }
  }
  return inputs;
}

Inputs list_inputs(Run& run, const Expansion& expansion) {
  const Job& job = run.job();
  // The command may hold a password, so the flag stands for it in every message.
  if (!job.from.empty()) return {.entries = {io::command_output(job.from, "--from")}};
  if (job.files_from.empty()) return list_inputs(run, job.inputs, expansion);
  const Argument list = std::move(look_up(run, std::span(&job.files_from, 1)).front());
  if (!list.entry) throw Error(Code::not_found, list.path, "no such file");
  std::vector<std::string> arguments = job.inputs;
  add_names(read_whole(run, *list.entry), arguments);
  if (arguments.empty()) throw Error(Code::not_found, list.path, "lists no file");
  if (list.path == "-" && std::ranges::count(arguments, "-") != 0) {
    throw Error(Code::usage, "", "standard input can be read only once");
  }
  return list_inputs(run, arguments, expansion);
}

std::string read_whole(Run& run, const io::Entry& entry) {
  std::string bytes;
  const std::unique_ptr<io::Source> source = io::open_source(run.io(), std::span(&entry, 1));
  while (const std::optional<io::Extent> extent = source->next()) {
    bytes.resize(bytes.size() + extent->size_bytes);
    copy_bytes(*extent, std::span(bytes).last(extent->size_bytes));
  }
  return bytes;
}

}  // namespace cleave::engine
