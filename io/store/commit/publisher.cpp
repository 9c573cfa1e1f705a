#include "store/commit/publisher.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "io/commit.h"
#include "store/commit/journal.h"

namespace cleave::io::store {
namespace {

constexpr size_t most_names_shown = 5;
constexpr uint64_t most_kept_bytes = 256 * MiB;

enum class State { waiting, in_doubt, published, taken_back };

struct PendingObject {
  const Receipt* receipt;
  UploadId upload_id;
  bool replaces;
  Upload* upload;  // null where another process staged it
  State state = State::waiting;
  std::optional<std::string> replaced_bytes;

  JournalEntry entry() const {
    return {receipt->name, upload_id.mark, upload_id.id, replaces, replaced_bytes};
  }
};

bool is_own(const PendingObject& pending, const Head& head) {
  return head.entry && head.mark == pending.upload_id.mark && head.whole;
}

class Publisher {
 public:
  Publisher(Uploads& uploads, const Object& folder, std::span<const Receipt> parts,
            std::span<const std::string> replaced)
      : uploads_(uploads), folder_(folder), transfers_(uploads.transfers()) {
    std::unordered_map<std::string, Upload*> by_mark;
    for (Upload& upload : uploads.finish()) by_mark[upload.upload_id.mark] = &upload;
    std::unordered_set<std::string_view> stale(replaced.begin(), replaced.end());
    std::unordered_set<std::string_view> names;
    for (const Receipt& receipt : parts) {
      const std::string url = uploads.object_for(receipt.name).url();
      std::optional<UploadId> upload_id = UploadId::parse(receipt.token);
      Upload* upload = upload_id ? by_mark[upload_id->mark] : nullptr;
      if (!upload_id || (upload_id->proofs.empty() &&
                         receipt.size_bytes != (upload != nullptr ? upload->whole.size() : 0))) {
        throw Error(Code::bad_data, url, "its receipt is not one for an upload to a store");
      }
      if (!names.insert(receipt.name).second) throw Error(Code::exists, url, "two parts have this name");
      (receipt.name.starts_with(commit_record_prefix) ? records_ : objects_)
          .push_back({&receipt, std::move(*upload_id), stale.erase(receipt.name) != 0, upload});
    }
    stale_.assign(stale.begin(), stale.end());
  }

  void run(const PublishOptions& options) {
    try {
      if (needs_journal(options)) open_journal(options.is_append);
      complete_all();
      if (journal_ && journal_->is_contested()) throw journal_->taken_back();
      if (options.last_work) options.last_work();
    } catch (const Error& error) {
      if (!options.resumable) take_all_back();
      const std::string outcome = describe_outcome();
      if (outcome.empty()) throw;
      throw with_outcome(error, outcome, "a rerun completes the job");
    }
    // Before the commit point, so that an append has nothing left to do once it has passed that.
    abort_leftovers();
    if (journal_) journal_->commit();
    remove_stale();
  }

 private:
  bool needs_journal(const PublishOptions& options) const {
    const bool is_one_step = objects_.size() + records_.size() == 1 && !options.last_work;
    // Objects that replace others cannot be taken back.
    if (options.resumable || is_one_step || std::ranges::all_of(objects_, &PendingObject::replaces))
      return false;
    // Without the right to remove, a journal stays for ever. Only a job whose rerun could double rows accepts
    // that.
    return options.is_append || !records_.empty() || may_remove_journal(folder_);
  }

  void open_journal(bool is_append) {
    if (objects_.back().replaces && (is_append || !objects_.front().replaces))
      keep_replaced_bytes(objects_.back());
    std::vector<JournalEntry> entries;
    for (const auto* group : {&records_, &objects_}) {
      for (const PendingObject& pending : *group) entries.push_back(pending.entry());
    }
    journal_.emplace(transfers_, folder_, new_commit_id()).open(std::move(entries));
  }

  // An append replaces its manifest, which must not go on listing parts that were taken back.
  void keep_replaced_bytes(PendingObject& pending) {
    const Object object = uploads_.object_for(pending.receipt->name);
    const std::optional<Entry> old = object.bucket->stat(object);
    if (!old || old->is_folder || old->size_bytes > most_kept_bytes) return;
    std::string bytes(old->size_bytes, '\0');
    if (!bytes.empty()) object.bucket->read(object, *old, 0, bytes);
    pending.replaced_bytes = std::move(bytes);
  }

  // Of two jobs that want the same names, the one that loses the first publishes nothing. A reader that sees
  // the last part knows that all the others are there.
  void complete_all() {
    if (!objects_.empty()) visit_all(objects_.front(), objects_.back(), &Publisher::complete);
    for (PendingObject& record : records_) complete(record);
  }

  // Visits `first`, then the objects between the two in parallel, then `last`.
  void visit_all(PendingObject& first, PendingObject& last, void (Publisher::*visit)(PendingObject&)) {
    (this->*visit)(first);
    if (&first == &last) return;
    transfers_.for_each(objects_.size() - 2, [&](size_t at) { (this->*visit)(objects_[at + 1]); });
    (this->*visit)(last);
  }

  void complete(PendingObject& pending) {
    transfers_.context.check_cancelled();
    Object object = uploads_.object_for(pending.receipt->name);
    Bucket& bucket = *object.bucket;
    pending.state = State::in_doubt;
    const Body whole = pending.upload != nullptr ? Body(pending.upload->whole) : Body();
    const Reply reply = pending.upload_id.proofs.empty()
                            ? bucket.put_whole(object, pending.upload_id.mark, whole, pending.replaces)
                            : bucket.complete(object, pending.upload_id, pending.replaces);
    if (!reply.ok()) {
      // An earlier attempt, or an earlier process, may have succeeded without hearing of it.
      if (reply.failure != Failure::none || reply.status >= 500) object.request_options = {Effort::clean_up};
      const Head found = bucket.head(object);
      if (!is_own(pending, found)) {
        if (found.entry || found.reply.status == 404) pending.state = State::waiting;
        const bool taken = found.entry || reply.status == 412 || reply.code == "BlobAlreadyExists";
        if (taken && !pending.replaces)
          throw Error(Code::exists, object.url(), "already exists", "pass --overwrite to replace it");
        throw bucket.refusal(object, "write", reply);
      }
    }
    pending.state = State::published;
    if (pending.upload != nullptr) pending.upload->keep = true;
  }

  void take_all_back() noexcept {
    try {
      for (PendingObject& record : records_) take_back(record);
      // In reverse, since a manifest at the end must not outlive its parts.
      if (!objects_.empty()) visit_all(objects_.back(), objects_.front(), &Publisher::take_back);
      if (journal_) journal_->discard();
    } catch (const std::exception&) {
      return;  // the error says what is left, and the journal stays for the next job
    }
  }

  void take_back(PendingObject& pending) {
    if (pending.state == State::waiting || (pending.replaces && !pending.replaced_bytes)) return;
    Object folder = folder_;
    folder.request_options = {Effort::clean_up};
    const bool removed = withdraw(folder, pending.entry(), pending.state == State::in_doubt);
    pending.state = removed ? State::taken_back : State::waiting;
  }

  // Empty where the store has not been changed at all.
  std::string describe_outcome() const {
    return describe(State::published, "published") + describe(State::in_doubt, "perhaps published") +
           describe(State::taken_back, "published and taken back");
  }

  std::string describe(State state, std::string_view words) const {
    std::string names;
    size_t count = 0;
    for (const PendingObject& pending : objects_) {
      if (pending.state == state && ++count <= most_names_shown)
        names += (count == 1 ? "" : ", ") + pending.receipt->name;
    }
    if (count == 0) return {};
    return fmt::format("; {}: {} of {} ({}{})", words, count, objects_.size(), names,
                       count > most_names_shown ? ", ..." : "");
  }

  void remove_stale() {
    try {
      transfers_.for_each(stale_.size(), [this](size_t at) {
        const Object object = uploads_.object_for(std::string(stale_[at]));
        object.bucket->remove(object, "");
      });
    } catch (const Error& error) {
      throw with_outcome(error, "; every part is published, but old ones remain beside them",
                         "a rerun with --overwrite completes the job");
    }
  }

  // A killed job, or a task that ran twice, leaves uploads that cost money. With no lock, the only ones
  // known to be of no use are those to the names that have just been taken.
  void abort_leftovers() noexcept {
    try {
      transfers_.for_each(objects_.size(), [this](size_t at) {
        if (objects_[at].upload_id.id.empty()) return;
        transfers_.context.check_cancelled();
        const Object object = uploads_.object_for(objects_[at].receipt->name, {Effort::clean_up});
        for (const std::string& id : object.bucket->open_uploads(object))
          object.bucket->abort_upload(object, id);
      });
    } catch (const std::exception&) {
      return;  // the job is done, whether or not it may list uploads
    }
  }

  Uploads& uploads_;
  const Object& folder_;
  Transfers& transfers_;
  std::vector<PendingObject> objects_;
  std::vector<PendingObject> records_;  // commit records, which are published last
  std::optional<CommitJournal> journal_;
  std::vector<std::string_view> stale_;
};

}  // namespace

void publish(Uploads& uploads, const Object& folder, std::span<const Receipt> parts,
             std::span<const std::string> replaced, const PublishOptions& options) {
  Publisher(uploads, folder, parts, replaced).run(options);
}

}  // namespace cleave::io::store
