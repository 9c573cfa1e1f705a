#include "store/commit/publication.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace cleave::io::store {
namespace {

constexpr size_t most_names_shown = 5;

enum class State { waiting, in_doubt, published, taken_back };

struct Step {
  const Receipt* receipt;
  UploadId upload_id;
  bool replaces;
  Upload* upload;  // null where another process staged it
  State state = State::waiting;
};

bool is_own(const Step& step, const Head& head) {
  return head.entry && head.mark == step.upload_id.mark && head.whole;
}

class Publication {
 public:
  Publication(Uploads& uploads, std::span<const Receipt> parts, std::span<const std::string> replaced)
      : uploads_(uploads), transfers_(uploads.transfers()) {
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
      steps_.push_back({&receipt, std::move(*upload_id), stale.erase(receipt.name) != 0, upload});
    }
    stale_.assign(stale.begin(), stale.end());
  }

  void run(bool resumable) {
    try {
      complete_all();
    } catch (const Error& error) {
      if (!resumable) take_all_back();
      const std::string outcome = describe_outcome();
      if (outcome.empty()) throw;
      throw with_outcome(error, outcome, "a rerun completes the job");
    }
    remove_stale();
    abort_leftovers();
  }

 private:
  // Of two rivals, the one that loses the first name publishes nothing. The last part marks a whole set.
  void complete_all() {
    if (!steps_.empty()) visit_all(steps_.front(), steps_.back(), &Publication::complete);
  }

  // One end alone, then all that lie between the ends at once, then the other end alone.
  void visit_all(Step& first, Step& last, void (Publication::*visit)(Step&)) {
    (this->*visit)(first);
    if (&first == &last) return;
    transfers_.for_each(steps_.size() - 2, [&](size_t at) { (this->*visit)(steps_[at + 1]); });
    (this->*visit)(last);
  }

  void complete(Step& step) {
    transfers_.context.check_cancelled();
    Object object = uploads_.object_for(step.receipt->name);
    Bucket& bucket = *object.bucket;
    step.state = State::in_doubt;
    const Body whole = step.upload != nullptr ? Body(step.upload->whole) : Body();
    const Reply reply = step.upload_id.proofs.empty()
                            ? bucket.put_whole(object, step.upload_id.mark, whole, step.replaces)
                            : bucket.complete(object, step.upload_id, step.replaces);
    if (!reply.ok()) {
      // An earlier attempt, or an earlier process, may have succeeded without hearing of it.
      if (reply.failure != Failure::none || reply.status >= 500) object.request_options = {Effort::clean_up};
      const Head found = bucket.head(object);
      if (!is_own(step, found)) {
        if (found.entry || found.reply.status == 404) step.state = State::waiting;
        const bool taken = found.entry || reply.status == 412 || reply.code == "BlobAlreadyExists";
        if (taken && !step.replaces)
          throw Error(Code::exists, object.url(), "already exists", "pass --overwrite to replace it");
        throw bucket.refusal(object, "write", reply);
      }
    }
    step.state = State::published;
    if (step.upload != nullptr) step.upload->keep = true;
  }

  void take_all_back() noexcept {
    try {
      // In reverse: a manifest at the end must not outlive its parts, and a journal at the start must.
      visit_all(steps_.back(), steps_.front(), &Publication::take_back);
    } catch (const std::exception&) {
      return;  // the error says what is left
    }
  }

  void take_back(Step& step) {
    if (step.state == State::waiting || step.replaces) return;
    const Object object = uploads_.object_for(step.receipt->name, {Effort::clean_up});
    // A completion that was given up may still be under way.
    if (step.state == State::in_doubt && !step.upload_id.id.empty())
      object.bucket->abort_upload(object, step.upload_id.id);
    const Head found = object.bucket->head(object);
    if (!found.entry && found.reply.status != 404) throw object.bucket->refusal(object, "read", found.reply);
    const bool removed = found.entry && found.mark == step.upload_id.mark &&
                         object.bucket->remove(object, found.entry->version);
    step.state = removed ? State::taken_back : State::waiting;
  }

  // Empty where the store has not been changed at all.
  std::string describe_outcome() const {
    return describe(State::published, "published") + describe(State::in_doubt, "perhaps published") +
           describe(State::taken_back, "published and taken back");
  }

  std::string describe(State state, std::string_view words) const {
    std::string names;
    size_t count = 0;
    for (const Step& step : steps_) {
      if (step.state == state && ++count <= most_names_shown)
        names += (count == 1 ? "" : ", ") + step.receipt->name;
    }
    if (count == 0) return {};
    return fmt::format("; {}: {} of {} ({}{})", words, count, steps_.size(), names,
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
      transfers_.for_each(steps_.size(), [this](size_t at) {
        if (steps_[at].upload_id.id.empty()) return;
        transfers_.context.check_cancelled();
        const Object object = uploads_.object_for(steps_[at].receipt->name, {Effort::clean_up});
        for (const std::string& id : object.bucket->open_uploads(object))
          object.bucket->abort_upload(object, id);
      });
    } catch (const std::exception&) {
      return;  // the job is done, whether or not it may list uploads
    }
  }

  Uploads& uploads_;
  Transfers& transfers_;
  std::vector<Step> steps_;
  std::vector<std::string_view> stale_;
};

}  // namespace

void publish(Uploads& uploads, std::span<const Receipt> parts, std::span<const std::string> replaced,
             bool resumable) {
  Publication(uploads, parts, replaced).run(resumable);
}

}  // namespace cleave::io::store
