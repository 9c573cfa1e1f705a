#include "job/output/load_statement.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/file_name.h"
#include "formats/separators.h"
#include "io/text.h"
#include "io/volume.h"
#include "loaders/location.h"
#include "loaders/statements/literals.h"
#include "loaders/statements/partitions.h"
#include "loaders/statements/selection.h"
#include "paths.h"

namespace cleave::engine {
namespace {

// An empty last column could be a real one that is never filled. It is taken for a closing delimiter where
// the header gives it no name; without a header, only for the pipes of the TPC generators.
bool may_end_in_delimiter(const Job& job, const Table& table) {
  if (table.width() < 2 || !job.source_column.empty()) return false;
  return table.has_header() ? table.columns().back().empty() : table.dialect().delimiter == '|';
}

std::string shared_stem(const Inputs& inputs) {
  const std::string_view stem = take_name_apart(inputs.entries.front().path).stem;
  const bool agree = std::ranges::all_of(inputs.entries, [&](const io::Entry& entry) {
    return !entry.pipe && take_name_apart(entry.path).stem == stem;
  });
  return agree ? plain_name(stem) : "";
}

std::vector<std::string> folder_columns(const Job& job, const LoadSpec& load) {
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

void require_loadable(const Job& job, const Target& target, const Cutting& cutting) {
  const Table& table = *cutting.table;
  const auto refusal = [&](const std::string& path, std::string_view what, const char* advice,
                           Position at = {}) {
    return Error(Code::bad_data, path, fmt::format("{} cannot load {}", target.title, what), advice, at);
  };
  if (const auto what = find_unloadable(target.loader, table.dialect()))
    throw refusal(table.path(0), *what, "leave out --for");
  if (!table.header().empty() && job.format.header_rows > 1U)
    throw refusal(table.path(0), "a header of several rows", "pass --drop-header");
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

LoadStatement::LoadStatement(Run& run, std::string folder)
    : run_(run), target_(target_named(run.job().target)), folder_(std::move(folder)) {}

void LoadStatement::add(Cutting& cutting, const std::string& subfolder) {
  const Table& table = *cutting.table;
  require_loadable(run_.job(), target_, cutting);
  FileForm form{.dialect = table.dialect(),
                .codec = cutting.compression.codec,
                .is_json = table.kind() == Format::Kind::jsonl,
                .has_header = !table.header().empty(),
                .crlf = table.line_end().size() == 2,
                .ends_in_delimiter = may_end_in_delimiter(run_.job(), table),
                .columns = table.columns()};
  form.columns.resize(table.width());
  // All the rounds of a watch go to one table, whatever their files are called.
  const std::string stem = run_.job().command == Command::watch
                               ? plain_name(io::base_name(io::folder_of(folder_)))
                               : shared_stem(table.inputs());
  const std::lock_guard lock(mutex_);
  const auto index =
      static_cast<size_t>(std::ranges::find(batches_, form, &TableLoad::form) - batches_.begin());
  if (index == batches_.size())
    batches_.push_back({form, stem, std::make_shared<RowSurvey>(run_, target_, form)});
  batch_of_subfolder_[subfolder] = index;
  TableLoad& batch = batches_[index];
  if (batch.stem != stem) batch.stem.clear();
  cutting.observer = [survey = batch.survey, &table](const Block& block) { survey->add(table, block); };
}

FileForm LoadStatement::form_as_written(const TableLoad& batch, uint64_t rows) const {
  FileForm form = batch.form;
  if (!form.ends_in_delimiter) return form;
  const bool saw_all = batch.survey->rows() >= rows;
  form.ends_in_delimiter = rows != 0 && saw_all && batch.survey->all_end_in_delimiter();
  if (!saw_all) {
    run_.tally().note(
        "other processes wrote the rows; if those end in a delimiter, the table needs a spare last column");
  }
  if (!form.ends_in_delimiter) return form;
  run_.tally().note("every row ends in a delimiter, which is taken to close it, not to start a column");
  // Redshift lets a closing delimiter pass in plain text, but not in CSV.
  if (target_.loader == Loader::redshift && !batch.survey->has_quote()) form.dialect.quote.reset();
  return form;
}

std::vector<std::string> LoadStatement::list_neighbours(std::span<const WrittenPart> parts) const {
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
            .hidden = !target_.skips_hidden_names,
            .refuses_broken_links = false});
  const size_t folder_bytes = with_slash(folder_).size();
  std::vector<std::string> names;
  names.reserve(listing.files.size());
  for (const io::Entry& file : listing.files) names.push_back(file.path.substr(folder_bytes));
  return names;
}

size_t LoadStatement::batch_of(std::string_view name) const {
  do {
    name = io::folder_of(name);
    if (const auto found = batch_of_subfolder_.find(name); found != batch_of_subfolder_.end())
      return found->second;
  } while (name.size() > 1);
  return 0;
}

LoadSpec LoadStatement::describe_load(const TableLoad& batch, uint64_t rows, std::vector<std::string> names,
                                      std::span<const std::string> everything) const {
  std::ranges::sort(names);
  const std::string below(shared_folder(names.front(), names.back()));
  LoadSpec load{
      .table = batch.stem, .form = form_as_written(batch, rows), .folder = locate(run_, folder_, below)};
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

std::string LoadStatement::statement(std::span<const WrittenPart> parts, std::vector<std::string> others,
                                     const std::string& manifest_url) const {
  std::map<size_t, std::vector<std::string>> names_of_batch;
  std::vector<uint64_t> rows_of_batch(batches_.size());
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
    rows_of_batch[batch] += part.amount.rows;
    others.push_back(part.name);  // to every batch but its own
  }
  note_small_parts(run_, target_, parts);
  std::ranges::sort(others);
  std::set<std::string> texts;  // sorted, since batches are numbered as threads came by
  for (auto& [batch, names] : names_of_batch) {
    LoadSpec load = describe_load(batches_[batch], rows_of_batch[batch], std::move(names), others);
    if (names_of_batch.size() == 1) load.manifest_url = manifest_url;
    Statement statement = statement_for(target_.loader, load);
    for (std::string& note : statement.notes) run_.tally().note(std::move(note));
    texts.insert(std::move(statement.text));
  }
  std::string text;
  for (const std::string& one : texts) text += (text.empty() ? "" : "\n\n") + one;
  return text;
}

}  // namespace cleave::engine
