#include "job/output/earlier_parts.h"

#include <algorithm>

#include "formats/delimited/cells.h"
#include "formats/file_name.h"
#include "io/document.h"
#include "io/text.h"
#include "io/volume.h"
#include "job/output/names.h"
#include "paths.h"
#include "table/inputs/natural_order.h"

namespace cleave::engine {
namespace {

constexpr io::DocumentFormat schema_format{"cleave-table", 1,
                                           "remove it, and pass the flags that wrote the parts"};

struct StoredSchema {
  TableSchema table;
};

void fields(StoredSchema& stored, auto field) { field("table", stored.table); }

enum class Likeness { same_template, other_extension, other_stem, no_part };

Likeness likeness_of(const Job& job, const PartNames& names, std::string_view path, bool is_in_place) {
  const std::string_view name = io::base_name(path);
  const auto has_number = [&](const PartNames& some) {
    return some.number_in(name).value_or(UINT64_MAX) < some.first_wide_number();
  };
  if (has_number(names)) return Likeness::same_template;
  if (has_number(part_names_like(path, job.name_template))) return Likeness::other_extension;
  // Tonight's input or --name may differ. In place, such a name may be a source's.
  const auto [stem, extension] = take_name_apart(path);
  const PartNames by_stem("", stem.substr(0, stem.rfind('_')), extension, io::Codec::none);
  return !is_in_place && !io::is_hidden_name(name) && has_number(by_stem) ? Likeness::other_stem
                                                                          : Likeness::no_part;
}

// The likeliest first.
std::vector<std::pair<Likeness, io::Entry>> list_parts(Run& run, const Table& table,
                                                       const std::string& folder, bool is_in_place) {
  const std::vector<std::string>& keys = table.key_names();
  const PartNames names(run.job().name_template, table.inputs(), io::Codec::none);
  io::Listing listing =
      run.io().volume(folder).list(folder, {.name_prefix = keys.empty() ? "" : partition_prefix(keys.front()),
                                            .depth = static_cast<unsigned>(keys.size()) + 1,
                                            .hidden = true,
                                            .refuses_broken_links = false});
  sort_naturally(listing.files, with_slash(folder).size());
  std::vector<std::pair<Likeness, io::Entry>> parts;
  for (io::Entry& file : listing.files) {
    const Likeness likeness = likeness_of(run.job(), names, file.path, is_in_place);
    if (likeness != Likeness::no_part) parts.emplace_back(likeness, std::move(file));
  }
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.first; });
  return parts;
}

bool is_input(const Table& table, const io::Entry& file) {
  return std::ranges::any_of(table.inputs().entries, [&](const io::Entry& input) {
    return io::base_name(input.path) == io::base_name(file.path);
  });
}

// A part shows its quoting only if a cell near its start needs it.
void adopt_quoting_if_shown(const Table& table, std::span<const std::pair<Likeness, io::Entry>> parts,
                            TableSchema& form) {
  constexpr size_t most_parts = 64;
  if (!quotes_alike(form.dialect, {.quote = '"'})) return;
  for (const auto& [likeness, part] : parts.first(std::min(parts.size(), most_parts))) {
    const std::optional<TableSchema> other = table.read_schema(part);
    if (!other || !quotes_alike(other->dialect, table.dialect())) continue;
    form.dialect = other->dialect;
    return;
  }
}

}  // namespace

std::optional<EarlierParts> find_earlier_parts(Run& run, const Table& table, const std::string& folder) {
  // In place, if every part is rewritten, --union may change the columns.
  const auto is_replaced = [&](const auto& part) { return is_input(table, part.second); };
  const bool is_in_place =
      run.job().delete_source &&
      canonical_of(run, std::string(io::folder_of(table.path(0)))) == canonical_of(run, folder);
  const auto parts = list_parts(run, table, folder, is_in_place);
  if (is_in_place && run.job().union_columns && std::ranges::all_of(parts, is_replaced)) return std::nullopt;

  for (const auto& [likeness, part] : parts) {
    std::optional<TableSchema> form = table.read_schema(part);
    if (!form) continue;
    EarlierParts earlier{std::move(*form), part.path};
    if (likeness != Likeness::same_template) earlier.extension = take_name_apart(part.path).extension;
    const std::string path = io::join_path(folder, stored_schema_name);
    if (const std::optional<io::Entry> stored = run.io().volume(path).stat(path)) {
      const std::optional<bool> is_utf8 = earlier.form.is_utf8;
      earlier.form = io::parse_document<StoredSchema>(schema_format, read_whole(run, *stored), path,
                                                      [](const StoredSchema&, uint64_t) { return true; })
                         .table;
      earlier.form.is_utf8 = is_utf8;
      earlier.has_stored_schema = true;
    } else if (!quotes_alike(earlier.form.dialect, table.dialect())) {
      adopt_quoting_if_shown(table, parts, earlier.form);
    }
    return earlier;
  }
  return std::nullopt;
}

std::string stored_schema_text(const Table& table) {
  return io::document_text(schema_format, StoredSchema{table.schema()});
}

}  // namespace cleave::engine
