#include "job/output/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "io/text.h"
#include "job/choice.h"
#include "job/dry_run.h"
#include "paths.h"
#include "plural.h"

namespace cleave::engine {
namespace {

// Whether `folders` is one step for each key, as --by makes them.
bool is_partition(std::string_view folders, std::span<const std::string> keys) {
  for (const std::string& key : keys) {
    if (!folders.starts_with(partition_prefix(key))) return false;
    folders.remove_prefix(std::min(folders.find('/'), folders.size() - 1) + 1);
  }
  return folders.empty();
}

// Whether a file could be a part of this job, whose inputs, and so its extension, are not yet known.
bool may_be_part(Run& run, std::string_view path) {
  const PartNames names = part_names_like(path, run.job().name_template);
  const std::optional<uint64_t> number = names.number_in(io::base_name(path));
  if (!number || *number < names.first_wide_number()) return number.has_value();
  const std::string last_narrow =
      io::join_path(io::folder_of(path), names.name(names.first_wide_number() - 1));
  return run.io().volume(path).stat(last_narrow).has_value();
}

// Empty where it lies in a folder that this user may not enter, and so cannot be among the inputs.
std::string standard_output_path(Run& run) {
  try {
    return canonical_of(run, "/dev/stdout");
  } catch (const Error& error) {
    if (error.retry()) throw;
    return {};
  }
}

// A key that is equal for all the names of one file, such as its hard links.
std::string identity_of(Run& run, const io::Entry& entry) {
  if (io::is_url(entry.path)) return canonical_of(run, entry.path);
  return fmt::format("{} {} {}", entry.version, entry.size_bytes, entry.modified_ns);
}

bool adds_to_folder(const Job& job) { return job.append || job.delete_source; }

void require_no_input(Run& run, const std::set<std::string>& identities, const Table& table) {
  for (const io::Entry& input : table.inputs().entries) {
    if (input.size_bytes != io::unknown_size && identities.contains(identity_of(run, input))) {
      throw Error(Code::exists, input.path, "is an input, and --overwrite would replace it",
                  "write somewhere else");
    }
  }
}

}  // namespace

Output::Output(Run& run, Kind kind, const std::string& plan)
    : run_(run), kind_(kind), path_(run.job().output) {
  const Job& job = run.job();
  const bool to_standard_output = kind == file && (path_.empty() || path_ == "-");
  if (to_standard_output) {
    path_ = "-";
  } else if (job.filter.empty()) {
    path_ = adopted(run, path_);
    canonical_ = canonical_of(run, path_);
  }
  if (job.dry_run) {
    destination_ = open_dry_run();
  } else if (to_standard_output) {
    destination_ = io::open_stream(run.io(), STDOUT_FILENO, "standard output");
  } else if (!job.filter.empty()) {
    destination_ = io::open_filter(run.io(), job.filter, path_);
  } else {
    destination_ =
        run.io().volume(path_).stage(path_, {.single_file = kind == file, .sync = job.sync, .plan = plan});
  }
  if (auto* open = dynamic_cast<io::OpenCommit*>(destination_.get()); open != nullptr && adds_to_folder(job))
    open->mark_as_append();
  if (!job.manifest.empty() || !job.target.empty()) take_manifest_and_target();
}

void Output::take_manifest_and_target() {
  const Job& job = run_.job();
  if (kind_ == file && (path_ == "-" || destination_->sequential()))
    throw Error(Code::usage, "", "--for and --manifest describe files, and this output is a stream",
                "pass -o FILE");
  const std::string path = is_on_volume() ? path_ : adopted(run_, path_);
  const std::string top(kind_ == file ? io::folder_of(path) : path);
  if (!job.target.empty()) load_statement_.emplace(run_, top);
  if (job.manifest.empty()) return;
  if (canonical_of(run_, adopted(run_, job.manifest)) == canonical_)
    throw Error(Code::usage, path, "cannot be both the output and the manifest",
                "give --manifest another name");
  manifest_.emplace(run_, top, kind_ == folder && is_on_volume(), *destination_);
}

std::string Output::path_of(std::string_view name) const {
  return kind_ == file ? path_ : io::join_path(path_, name);
}

Expansion Output::expansion() const {
  const Job& job = run_.job();
  Expansion expansion{.details = job.rule.parts.has_value() || !job.target.empty()};
  if (kind_ == file) {
    // A shell has made the file before the job starts: cleave merge . > all.csv
    const std::string own = is_on_volume() ? canonical_ : standard_output_path(run_);
    expansion.is_output = [own](std::string_view path) { return path == own; };
  } else if (is_on_volume()) {
    expansion.is_output = [this, &job, top = with_slash(canonical_)](std::string_view path) {
      if (!path.starts_with(top)) return false;
      const std::string_view name = path.substr(top.size());
      const auto depth = static_cast<size_t>(std::ranges::count(name, '/'));
      return depth == job.by.size() && may_be_part(run_, path);
    };
  }
  if (manifest_) {
    expansion.is_output = [is_part = expansion.is_output, own = manifest_->canonical()](
                              std::string_view path) { return path == own || (is_part && is_part(path)); };
  }
  return expansion;
}

std::vector<Output::Existing> Output::find_parts(const Table& table, const PartNames& names,
                                                 const std::string& subfolder) const {
  if (!is_on_volume()) return {};
  const std::vector<std::string>& keys = table.key_names();
  const std::string top = io::join_path(path_, subfolder);
  io::Listing listing = run_.io().volume(top).list(
      top, {.name_prefix = keys.empty() ? names.before_number() : partition_prefix(keys.front()),
            .depth = static_cast<unsigned>(keys.size()) + 1,
            .details = run_.job().overwrite,
            .hidden = true,
            .refuses_broken_links = false});
  std::vector<Existing> matches;
  const size_t top_bytes = with_slash(top).size();
  for (io::Entry& entry : listing.files) {
    const std::string_view name = std::string_view(entry.path).substr(top_bytes);
    const std::optional<uint64_t> number = names.number_in(io::base_name(name));
    if (number && is_partition(io::folder_of(name), keys))
      matches.push_back({io::join_path(subfolder, name), *number, std::move(entry)});
  }
  // A number with extra digits is a part's only if it continues the sequence: orders_20240131.csv is no part.
  std::ranges::sort(matches, {},
                    [](const Existing& match) { return std::pair(io::folder_of(match.name), match.number); });
  std::vector<Existing> parts;
  for (Existing& match : matches) {
    const bool continues = !parts.empty() && io::folder_of(parts.back().name) == io::folder_of(match.name) &&
                           match.number <= parts.back().number + 1;
    if (continues || match.number < names.first_wide_number()) parts.push_back(std::move(match));
  }
  return parts;
}

void Output::replace(std::span<const Existing> existing, const Table& table) {
  if (existing.empty()) return;
  if (!run_.job().overwrite) {
    throw Error(Code::exists, existing.front().entry.path, "already exists",
                kind_ == file
                    ? "pass --overwrite to replace it"
                    : "pass --overwrite to replace the parts there, or --append to number on from them");
  }
  std::set<std::string> identities;
  for (const Existing& old : existing) {
    identities.insert(identity_of(run_, old.entry));
    const std::lock_guard lock(mutex_);
    replaced_.push_back(old.name);
  }
  require_no_input(run_, identities, table);
}

Placer::Namer Output::name_parts(const Table& table, const PartNames& names, const std::string& subfolder) {
  const std::vector<Existing> existing = find_parts(table, names, subfolder);
  std::unordered_map<std::string, uint64_t> first_numbers;
  if (adds_to_folder(run_.job())) {
    for (const Existing& old : existing) first_numbers[std::string(io::folder_of(old.name))] = old.number + 1;
  } else {
    replace(existing, table);
  }
  return [names, subfolder, first_numbers = std::move(first_numbers)](std::string_view lane, uint64_t index) {
    const std::string below = io::join_path(subfolder, lane);
    const auto first = first_numbers.find(below);
    return io::join_path(below, names.name(index + (first == first_numbers.end() ? 0 : first->second)));
  };
}

Placer::Namer Output::name_file(const Table& table) {
  std::string name(io::base_name(path_));
  const std::optional<io::Entry> old = is_on_volume() ? run_.io().volume(path_).stat(path_) : std::nullopt;
  if (old && old->is_folder) throw Error(Code::exists, path_, "is a folder", "name a file with -o");
  if (old && !old->pipe && !destination_->sequential())
    replace(std::vector<Existing>{{name, 0, *old}}, table);
  return [name = std::move(name)](std::string_view, uint64_t) { return name; };
}

std::optional<EarlierParts> Output::conform(Table& table, const std::string& subfolder) const {
  std::optional<EarlierParts> earlier;
  if (find_earlier_) {
    earlier = find_earlier_(table);
  } else if (adds_to_folder(run_.job()) && is_on_volume() && table.has_text()) {
    earlier = find_earlier_parts(run_, table, io::join_path(path_, subfolder));
  }
  if (earlier) table.conform(earlier->form, earlier->where);
  return earlier;
}

RecordLimits Output::validate(Table& table, const std::string& subfolder) const {
  conform(table, subfolder);
  return choose_limits(run_, table);
}

void Output::start_over() {
  destination_->discard();
  replaced_.clear();
  stored_schemas_.clear();
  if (load_statement_) load_statement_.emplace(run_, path_);
}

Cutting Output::prepare(Table& table, const std::string& subfolder, io::Codec default_codec) {
  const Job& job = run_.job();
  const std::optional<EarlierParts> earlier = conform(table, subfolder);
  Cutting cutting = choose_cutting(run_, table, default_codec);
  cutting.earlier = earlier;
  cutting.namer = kind_ == file ? name_file(table) : name_parts(table, part_names(job, cutting), subfolder);
  if (table.has_text() && (!find_earlier_ || earlier || job.overwrite))
    store_schema(table, earlier, subfolder);
  if (load_statement_) load_statement_->add(cutting, subfolder);
  if (manifest_ && manifest_->existing())
    require_no_input(run_, {identity_of(run_, *manifest_->existing())}, table);
  return cutting;
}

void Output::store_schema(const Table& table, const std::optional<EarlierParts>& earlier,
                          const std::string& subfolder) {
  const bool adds = adds_to_folder(run_.job());
  if (kind_ != folder || !(adds || run_.job().overwrite) || (earlier && earlier->has_stored_schema)) return;
  // One that is there describes parts that are gone, or about to go.
  const std::string name = io::join_path(subfolder, stored_schema_name);
  const bool is_stale = is_on_volume() && run_.io().volume(path_).stat(path_of(name));
  const std::lock_guard lock(mutex_);
  if (adds && table.needs_stored_schema()) stored_schemas_[name] = stored_schema_text(table);
  if (is_stale) replaced_.push_back(name);
}

std::string Output::load_statement(std::span<const WrittenPart> parts) const {
  std::vector<std::string> others =
      is_on_volume() ? load_statement_->list_neighbours(parts) : std::vector<std::string>();
  const std::set<std::string_view> replaced(replaced_.begin(), replaced_.end());
  std::erase_if(others, [&](const std::string& name) { return replaced.contains(name); });
  if (manifest_ && !manifest_->name_below().empty() && !manifest_->existing())
    others.push_back(manifest_->name_below());
  return load_statement_->statement(parts, std::move(others), manifest_ ? manifest_->url_for_redshift() : "");
}

void Output::add_record(const io::Commit& commit, std::string_view text) {
  io::stage_text(*destination_, commit.record_name(), text);
}

void Output::commit(std::span<const WrittenPart> parts, Report& report,
                    const std::function<void(std::vector<io::Receipt>&)>& last_look) {
  if (!replaced_.empty()) {
    run_.tally().note(fmt::format("{} {}", run_.job().dry_run ? "would replace" : "replaced",
                                  counted(replaced_.size(), "existing file")));
  }
  if (load_statement_) report.load = load_statement(parts);
  for (const auto& [name, text] : stored_schemas_) io::stage_text(*destination_, name, text);
  if (manifest_) manifest_->stage(parts, report);
  std::vector<io::Receipt> receipts = destination_->finish();
  if (manifest_) manifest_->finish(receipts);
  std::ranges::sort(receipts, {}, &io::Receipt::name);
  if (last_look) last_look(receipts);
  run_.io().check_cancelled();
  if (manifest_) {
    manifest_->publish(std::move(receipts), replaced_);
  } else {
    destination_->publish(receipts, replaced_);
  }
  report.emit = destination_->emit();
  for (const WrittenPart& part : parts) {
    report.rows += part.amount.rows;
    report.parts.push_back({path_of(part.name), part.amount.rows, part.stored_bytes});
  }
}

}  // namespace cleave::engine
