#include "loaders/shipment.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "inputs/file_name.h"
#include "io/text.h"
#include "io/volume.h"
#include "loaders/location.h"
#include "loaders/statements/literals.h"
#include "loaders/statements/selection.h"
#include "run/paths.h"
#include "table/sample.h"
#include "text/separators.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;

// An empty last column could be a real one that is seldom filled. It is taken for a closing delimiter where
// the header gives it no name; without a header, only for the pipes of the TPC generators.
void look_for_closing_delimiter(Run& run, const Table& table, const Target& target, FileForm& form) {
  const bool is_likely =
      table.has_header() ? table.columns().back().empty() : table.dialect().delimiter == '|';
  if (!is_likely || table.width() < 2 || !run.job().source_column.empty()) return;
  constexpr size_t sample_bytes = 256 * io::KiB;
  Cursor cursor(table.inputs().open(run, 0, 1, {.peek = true}));
  cursor.next_input();
  const size_t preamble_bytes = table.fit(cursor, 0)->preamble.size_bytes;
  const std::string_view text = cursor.peek(preamble_bytes + sample_bytes).bytes.substr(preamble_bytes);
  const Sample sample = take_sample(run.scan(), table.dialect(), text, SIZE_MAX);
  form.ends_in_delimiter = !sample.rows.empty() && std::ranges::all_of(sample.rows, [](const Row& row) {
    return row.cells.back().empty();
  });
  // Redshift lets a closing delimiter pass in plain text, but not in CSV.
  if (form.ends_in_delimiter && target.loader == Loader::redshift &&
      text.find(form.dialect.quote.value_or('"')) == npos)
    form.dialect.quote.reset();
}

std::string shared_stem(const Inputs& inputs) {
  const std::string_view stem = take_name_apart(inputs.entries.front().path).stem;
  const bool agree = std::ranges::all_of(inputs.entries, [&](const io::Entry& entry) {
    return !entry.pipe && take_name_apart(entry.path).stem == stem;
  });
  return agree ? plain_name(stem) : "";
}

// The columns of a name such as year=2024/month=1/part.csv; none unless every folder is of that form.
std::vector<std::string> columns_in(std::string_view name) {
  std::vector<std::string> columns;
  for (std::string_view rest = io::folder_of(name); !rest.empty();) {
    const std::string_view step = take_until(rest, "/");
    if (step.find('=') == npos) return {};
    columns.emplace_back(step.substr(0, step.find('=')));
  }
  return columns;
}

std::vector<std::string> folder_columns(const Job& job, const Load& load) {
  if (!job.by.empty() && !job.drop_key) return {};
  std::vector<std::string> columns = columns_in(load.names.front());
  const auto is_in_the_files = [&](const std::string& column) {
    return std::ranges::count(load.form.columns, plain_name(column), plain_name) != 0;
  };
  const bool all_agree =
      std::ranges::all_of(load.names, [&](const std::string& name) { return columns_in(name) == columns; });
  if (!all_agree || (job.by.empty() && std::ranges::any_of(columns, is_in_the_files))) columns.clear();
  return columns;
}

// The deepest folder that holds both, and is not one of column=value. Empty, or with a slash at its end.
std::string_view shared_folder(std::string_view one, std::string_view other) {
  one = {one.begin(), std::ranges::mismatch(one, other).in1};
  one = one.substr(0, one.find('='));
  return one.substr(0, one.rfind('/') + 1);
}

bool has_hidden_step(std::string_view name) {
  while (!name.empty()) {
    if (io::is_hidden_name(take_until(name, "/"))) return true;
  }
  return false;
}

void require_loadable(const Target& target, const Cutting& cutting) {
  const Table& table = *cutting.table;
  const auto refusal = [&](const std::string& path, std::string_view what, const char* advice,
                           Position at = {}) {
    return Error(Code::bad_data, path, fmt::format("{} cannot load {}", target.title, what), advice, at);
  };
  if (const auto what = find_unloadable(target.loader, table.dialect()))
    throw refusal(table.path(0), *what, "leave out --for");
  // All but Spark skip a header by counting lines.
  if (target.loader != Loader::spark && std::ranges::count(table.header(), '\n') > 1)
    throw refusal(table.path(0), "a header with a line break in it", "pass --drop-header", {.record = 1});
  const std::string name(io::base_name(cutting.namer("", 0)));
  if (target.skips_hidden_names && io::is_hidden_name(name))
    throw refusal(name, "a file whose name starts with _ or .", "choose another with --name or -o");
  if (target.needs_codec_suffix && codec_by_suffix(name) != cutting.codec())
    throw refusal(name, "a file whose suffix is not its codec's", "choose another name with -o");
}

void note_small_parts(Run& run, const Target& target, std::span<const WrittenPart> parts) {
  const auto is_small = [&](const WrittenPart& part) { return part.stored_bytes < target.least_part_bytes; };
  if (const auto small = std::ranges::count_if(parts, is_small); small != 0 && parts.size() > 1) {
    run.tally().note(fmt::format("{} of {} parts fall short of the {} MB that {} advises", small,
                                 parts.size(), target.least_part_bytes / io::MiB, target.title));
  }
}

}  // namespace

Shipment::Shipment(Run& run, std::string folder)
    : run_(run), target_(target_named(run.job().target)), folder_(std::move(folder)) {}

void Shipment::add(const Cutting& cutting, const std::string& subfolder) {
  const Table& table = *cutting.table;
  require_loadable(target_, cutting);
  FileForm form{.dialect = table.dialect(),
                .codec = cutting.compression.codec,
                .is_json = table.kind() == Format::Kind::jsonl,
                .has_header = !table.header().empty(),
                .crlf = table.line_end().size() == 2,
                .columns = table.columns()};
  form.columns.resize(table.width());
  look_for_closing_delimiter(run_, table, target_, form);
  // All the rounds of a watch go to one table, whatever their files are called.
  const std::string stem = run_.job().command == Command::watch
                               ? plain_name(io::base_name(io::folder_of(folder_)))
                               : shared_stem(table.inputs());
  const std::lock_guard lock(mutex_);
  const auto same = std::ranges::find(batches_, form, &Batch::form);
  batch_of_subfolder_[subfolder] = static_cast<size_t>(same - batches_.begin());
  if (same == batches_.end()) return batches_.push_back({std::move(form), stem});
  if (same->stem != stem) same->stem.clear();
}

std::vector<std::string> Shipment::list_neighbours(std::span<const WrittenPart> parts) const {
  if (parts.empty()) return {};
  const auto [first, last] = std::ranges::minmax_element(parts, {}, &WrittenPart::name);
  const std::string_view below = shared_folder(first->name, last->name);
  const std::string_view rest = std::string_view(first->name).substr(below.size());
  const std::string_view start(rest.begin(),
                               std::ranges::mismatch(rest, last->name.substr(below.size())).in1);
  const bool reads_folders = target_.loader == Loader::athena || target_.loader == Loader::spark;
  const std::string top = io::join_path(folder_, below);
  const io::Listing listing = run_.io().volume(top).list(
      top, {.name_prefix = std::string(reads_folders ? "" : start.substr(0, start.find('/'))),
            .depth = run_.job().command == Command::merge ? 1 : UINT32_MAX,
            .hidden = !target_.skips_hidden_names});
  const size_t folder_bytes = with_slash(folder_).size();
  std::vector<std::string> names;
  names.reserve(listing.files.size());
  for (const io::Entry& file : listing.files) names.push_back(file.path.substr(folder_bytes));
  return names;
}

size_t Shipment::batch_of(std::string_view name) const {
  do {
    name = io::folder_of(name);
    if (const auto found = batch_of_subfolder_.find(name); found != batch_of_subfolder_.end())
      return found->second;
  } while (name.size() > 1);
  return 0;
}

Load Shipment::describe_load(const Batch& batch, std::vector<std::string> names,
                             std::span<const std::string> everything) const {
  std::ranges::sort(names);
  const std::string below(shared_folder(names.front(), names.back()));
  Load load{.table = batch.stem, .form = batch.form, .folder = locate(run_, folder_, below)};
  for (const std::string& name : starting_with(everything, below)) {
    const std::string_view rest = std::string_view(name).substr(below.size());
    const bool is_skipped = target_.skips_hidden_names && has_hidden_step(rest);
    if (!is_skipped && !std::ranges::binary_search(names, name)) load.others.emplace_back(rest);
  }
  for (std::string& name : names) name.erase(0, below.size());
  load.names = std::move(names);
  load.folder_columns = folder_columns(run_.job(), load);
  if (load.table.empty()) load.table = plain_name(io::base_name(io::folder_of(load.folder.key)));
  if (load.table.empty()) load.table = "data";
  return load;
}

std::string Shipment::statement(std::span<const WrittenPart> parts, std::vector<std::string> others,
                                const std::string& manifest_url) const {
  std::map<size_t, std::vector<std::string>> names_of_batch;
  for (const WrittenPart& part : parts) {
    const size_t batch = batch_of(part.name);
    if (batches_.at(batch).form.codec == Compression::Codec::gzip &&
        part.stored_bytes > target_.most_gzip_bytes) {
      throw Error(
          Code::limit, part.name,
          fmt::format("{} cannot load a gzip file of over {} bytes", target_.title, target_.most_gzip_bytes),
          "make smaller parts, or pass --compress none");
    }
    names_of_batch[batch].push_back(part.name);
    others.push_back(part.name);  // to every batch but its own
  }
  note_small_parts(run_, target_, parts);
  std::ranges::sort(others);
  std::set<std::string> texts;  // sorted, since batches are numbered as threads came by
  for (auto& [batch, names] : names_of_batch) {
    Load load = describe_load(batches_[batch], std::move(names), others);
    if (names_of_batch.size() == 1) load.manifest_url = manifest_url;
    Statement statement = statement_for(target_.loader, load);
    if (load.form.ends_in_delimiter)
      run_.tally().note(
          "the first rows all end in a delimiter, which is taken to close them, not to start a column");
    for (std::string& note : statement.notes) run_.tally().note(std::move(note));
    texts.insert(std::move(statement.text));
  }
  std::string text;
  for (const std::string& one : texts) text += (text.empty() ? "" : "\n\n") + one;
  return text;
}

}  // namespace cleave::engine
