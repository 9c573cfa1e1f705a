#include "commands/compact/folder_tables.h"

#include <algorithm>
#include <set>

#include "commands/compact/source_tree.h"
#include "io/thread_pool.h"
#include "job/bad_inputs.h"
#include "table/inputs/natural_order.h"

namespace cleave::engine {
namespace {

void for_each_folder(Run& run, size_t count, const std::function<void(size_t)>& work) {
  const std::string& slowest = io::is_url(run.job().output) ? run.job().output : run.job().inputs.front();
  run.io().pool_for(slowest).for_each("open tables", count, run.io().calls_at_once(slowest), work);
}

// That of the first file with any bytes, whatever its name says.
io::Codec stored_codec(Run& run, const Table& table) {
  constexpr size_t magic_bytes = 16;
  if (!table.is_decoded()) return io::Codec::none;
  Cursor cursor(io::open_source(run.io(), table.inputs().entries, {.peek = true}));
  while (cursor.next_input()) {
    if (const std::string_view start = cursor.peek(magic_bytes).bytes; !start.empty())
      return io::codec_of(start);
  }
  return io::Codec::none;
}

std::vector<WrittenPart> write_all(Run& run, std::span<FolderTable> folders, Output& output,
                                   bool keeps_codec) {
  std::vector<Cutting> cuttings(folders.size());
  for_each_folder(run, folders.size(), [&](size_t at) {
    Table& table = *(folders[at].table = std::make_unique<Table>(run, folders[at].inputs));
    if (table.has_bytes())
      cuttings[at] =
          output.prepare(table, folders[at].name, keeps_codec ? stored_codec(run, table) : io::Codec::none);
  });
  std::erase_if(cuttings, [](const Cutting& cutting) { return cutting.table == nullptr; });
  std::vector<WrittenPart> parts;
  if (cuttings.empty()) return parts;
  for (std::vector<WrittenPart>& of_folder : write_parts(run, cuttings, output.destination()))
    std::ranges::move(of_folder, std::back_inserter(parts));
  return parts;
}

std::vector<Error> find_bad_files(Run& run, std::span<const FolderTable> folders, const Output& output) {
  std::vector<std::vector<Error>> of_folder(folders.size());
  for_each_folder(run, folders.size(), [&](size_t at) {
    of_folder[at] = find_bad_inputs(run, *folders[at].inputs,
                                    [&](Table& table) { return output.validate(table, folders[at].name); });
  });
  std::vector<Error> errors;
  for (std::vector<Error>& some : of_folder) std::ranges::move(some, std::back_inserter(errors));
  return errors;
}

void leave_out(std::span<const Error> errors, std::vector<FolderTable>& folders) {
  std::set<std::string_view> paths;
  for (const Error& error : errors) paths.insert(error.path());
  for (FolderTable& folder : folders) {
    folder.table.reset();
    std::erase_if(folder.inputs->entries, [&](const io::Entry& file) { return paths.contains(file.path); });
  }
  std::erase_if(folders, [](const FolderTable& folder) { return folder.inputs->entries.empty(); });
}

void describe(Run& run, std::span<const FolderTable> folders, Report& report) {
  PassedOver empty;
  for (const FolderTable& folder : folders) {
    if (folder.table->has_bytes()) {
      folder.table->describe(report);
    } else {
      for (const io::Entry& file : folder.inputs->entries) empty.add(file);
    }
  }
  empty.note(run, "in a folder of empty files");
  std::ranges::sort(report.set_aside, naturally_before, &Error::path);
}

}  // namespace

// Most runs meet no bad file, so nothing is looked for until one has failed the writing.
std::vector<WrittenPart> write_folders(Run& run, std::vector<FolderTable>& folders, Output& output,
                                       FolderOptions options, Report& report) {
  // Only what shows in the writing alone, such as a row that no compressed part can hold, takes a third pass.
  constexpr int most_passes = 16;
  for (int pass = 1;; ++pass) {
    try {
      std::vector<WrittenPart> parts = write_all(run, folders, output, options.keeps_codec);
      describe(run, folders, report);
      return parts;
    } catch (const Error& error) {
      const auto is_blamed = [&](const FolderTable& folder) {
        return blames_an_input(error, *folder.inputs);
      };
      if (pass == most_passes || (error.retry() && !options.sets_aside) ||
          std::ranges::none_of(folders, is_blamed))
        throw;
      std::vector<Error> errors = pass == 1 ? find_bad_files(run, folders, output) : std::vector{error};
      if (!options.sets_aside) throw errors.empty() ? error : as_one_error(std::move(errors));
      output.start_over();
      leave_out(errors, folders);
      std::ranges::move(errors, std::back_inserter(report.set_aside));
      run.tally().start_pass(0);
    }
  }
}

}  // namespace cleave::engine
