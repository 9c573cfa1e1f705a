// The processes of a plan stage side by side, each attempt in a folder of its own and with no lock. The one
// that publishes links the chosen files into ordinary staging, so the receipts outlive any failure.
#include <fmt/core.h>

#include <cctype>

#include "commit/destination.h"
#include "commit/publish/publish.h"
#include "commit/staged_parts.h"
#include "io/random_name.h"
#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

constexpr size_t most_plan_name_bytes = 128;
constexpr size_t attempt_name_bytes = 24;

bool is_word(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80 && std::isalnum(c) != 0; });
}

// A token is "attempt/number", the file's path below the plan's folder.
bool is_token(std::string_view token) {
  return token.size() > attempt_name_bytes && is_word(token.substr(0, attempt_name_bytes)) &&
         token[attempt_name_bytes] == '/' &&
         parse_part_number(token.substr(attempt_name_bytes + 1)) != SIZE_MAX;
}

// One process's files. Those that it has given no receipt for go with it.
class Attempt {
 public:
  Attempt(const LocalOutput& output, const std::string& plan_folder)
      : output_(output),
        name_(random_name(attempt_name_bytes)),
        folder_(join_path(plan_folder, name_)),
        folders_(output.context, output.sync),
        parts_(std::in_place, output, [this](size_t number, const std::string&) { return place(number); }) {}
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  ~Attempt() {
    parts_.reset();
    if (!started_) return;
    best_effort([&] {
      for (const Child& file : children_of(output_.context, folder_)) {
        if (!receipted_.contains(file.name)) remove_file(output_.context, join_path(folder_, file.name));
      }
    });
  }

  StagedParts& parts() { return *parts_; }

  std::vector<Receipt> finish() {
    std::vector<Receipt> receipts = parts_->finish(name_ + "/");
    if (receipts.empty()) return receipts;
    output_.make_durable(folder_);
    // Another attempt may have made the plan's folder, and been killed before its sync.
    output_.make_durable(std::string(folder_of(folder_of(folder_))));
    for (const Receipt& receipt : receipts) receipted_.emplace(base_name(receipt.token));
    return receipts;
  }

  bool made(const Receipt& receipt) const { return receipt.token.starts_with(name_); }
  void revoke_receipts() { receipted_.clear(); }

 private:
  std::string place(size_t number) {
    const std::lock_guard lock(mutex_);
    if (!started_) {
      retry_while_raced(output_.shown, [&] {
        folders_.make(folder_);
        return true;
      });
      started_ = true;
    }
    return join_path(folder_, std::to_string(number));
  }

  const LocalOutput& output_;
  const std::string name_;
  const std::string folder_;
  NewFolders folders_;
  std::mutex mutex_;
  bool started_ = false;
  std::unordered_set<std::string> receipted_;
  std::optional<StagedParts> parts_;
};

class PlanDestination final : public Destination {
 public:
  PlanDestination(LocalOutput output, const std::string& plan)
      : output_(std::move(output)),
        inside_(output_.staging_inside() + "-plan-" + plan),
        beside_(output_.staging_beside() + "-plan-" + plan) {
    clear_up_after_killed_job();
    start();
  }

  std::unique_ptr<Sink> create(const std::string& name, const PartHint& hint) override {
    return attempt_->parts().create(name, hint);
  }

  std::vector<Receipt> finish() override { return attempt_->finish(); }

  void publish(std::span<const Receipt> parts, std::span<const std::string> replaced) override {
    Staging staging(output_);
    Publication publication(staging, parts, replaced);
    publication.plan_folder = base_name(inside_);
    if (already_published(parts)) {
      if (!output_.single_file) output_.make_durable(output_.path, publication.part_folders);
      output_.make_durable(output_.parent());
    } else {
      gather(parts, staging);
      io::publish(publication);
    }
    // In one move, so that a killed job leaves the plan whole, or else in staging for the next to clear.
    best_effort([&] {
      if (examine(output_.context, inside_)) move_over(output_.context, inside_, staging.path("plan-inside"));
      if (examine(output_.context, beside_)) move_over(output_.context, beside_, staging.path("plan-beside"));
      // Once the plan counts as committed, nobody would clear a folder that a power cut brought back.
      output_.make_durable(staging.folder());
    });
  }

  void discard() override {
    attempt_->revoke_receipts();
    start();
  }

  bool can_rename() const override { return true; }
  std::string_view emit() const override { return attempt_->parts().writer().emit(); }

 private:
  struct File {
    std::string path;
    Status status;
  };

  void start() {
    attempt_ = std::make_unique<Attempt>(output_, output_.is_existing_folder() ? inside_ : beside_);
  }

  // Now rather than in publish(), since the caller looks at the output in between.
  void clear_up_after_killed_job() const {
    const Context& context = output_.context;
    if (!examine(context, output_.staging_inside()) && !examine(context, output_.staging_beside())) return;
    try {
      const Staging cleared(output_);
    } catch (const Error& error) {
      if (error.code() != Code::busy) throw;
    }
  }

  // The output may have been made between one task and the next, so a file may be in either place.
  File locate(const Receipt& receipt) const {
    attempt_->parts().check_name()(receipt.name);
    const auto refuse = [&](Code code, const std::string& cause) {
      return Error(code, output_.shown_path_of(receipt.name), cause,
                   "run its task again, unless the plan has been committed already");
    };
    if (!is_token(receipt.token)) throw refuse(Code::bad_data, "its receipt is damaged");
    for (const std::string* folder : {&beside_, &inside_}) {
      std::string path = join_path(*folder, receipt.token);
      const auto status = examine(output_.context, path);
      if (!status || !S_ISREG(status->st_mode)) continue;
      if (static_cast<uint64_t>(status->st_size) == receipt.size_bytes) return {std::move(path), *status};
      throw refuse(Code::changed, fmt::format("{} bytes are staged, but its receipt says {}", status->st_size,
                                              receipt.size_bytes));
    }
    throw refuse(Code::not_found, "is no longer staged");
  }

  // Whether a run that was stopped after its commit point has linked the tasks' files into the output. The
  // files that this run staged itself, such as a manifest, are new copies and prove nothing.
  bool already_published(std::span<const Receipt> parts) const {
    const auto is_own = [&](const Receipt& part) { return attempt_->made(part); };
    return !std::ranges::all_of(parts, is_own) && std::ranges::all_of(parts, [&](const Receipt& part) {
      const File staged = locate(part);
      const auto published = examine(output_.context, output_.path_of(part.name));
      return is_own(part) || (published && same_file(*published, staged.status));
    });
  }

  void gather(std::span<const Receipt> parts, const Staging& staging) const {
    FolderTree tree(output_.context, staging.parts());
    std::unordered_set<std::string_view> names;
    std::unordered_set<std::string_view> tokens;
    for (const Receipt& part : parts) {
      output_.context.check_cancelled();
      const File file = locate(part);
      if (!names.insert(part.name).second) throw name_repeated(output_, part.name);
      if (!tokens.insert(part.token).second) {
        throw Error(Code::bad_data, output_.shown_path_of(part.name), "its receipt is also another part's");
      }
      link_or_copy(output_.context, file.path, tree.make_room_for(part.name), output_.sync);
    }
  }

  const LocalOutput output_;
  const std::string inside_;
  const std::string beside_;
  std::unique_ptr<Attempt> attempt_;
};

}  // namespace

std::unique_ptr<Destination> open_plan_destination(LocalOutput output, const std::string& plan) {
  if (plan.size() > most_plan_name_bytes || !is_word(plan)) {
    throw Error(Code::usage, plan,
                fmt::format("a plan's name is up to {} letters and digits", most_plan_name_bytes));
  }
  return std::make_unique<PlanDestination>(std::move(output), plan);
}

}  // namespace cleave::io
