#include "store/commit/journal.h"

#include <chrono>
#include <set>
#include <thread>

#include "io/commit.h"
#include "io/document.h"
#include "store/login/environment.h"

namespace cleave::io::store {

void fields(JournalEntry& entry, auto field) {
  field("name", entry.name);
  field("mark", entry.mark);
  field("upload", entry.upload);
  field("replaces", entry.replaces);
  field("replaced_bytes", entry.replaced_bytes);
}

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr DocumentFormat journal_format{
    "cleave-store-commit", 1, "remove the parts of the job that was interrupted, and then this file"};
constexpr std::string_view claim_infix = ".undo-";
constexpr milliseconds poll_interval{100};

struct StoredJournal {
  std::vector<JournalEntry> objects;
};

void fields(StoredJournal& journal, auto field) { field("objects", journal.objects); }

std::string journal_prefix(const Object& folder) {
  return join_path(folder.key, std::string(staged_name_prefix) + "commit-");
}

// How long a live job is given to publish or withdraw this many objects. Safety does not depend on it.
milliseconds grace_for(size_t objects) {
  const uint64_t seconds = parse_number(variable({"CLEAVE_STORE_GRACE_SECONDS"})).value_or(5);
  return milliseconds(std::min<uint64_t>(seconds, 86'400) * (1000 + 4 * std::min<size_t>(objects, 15'000)));
}

Head require_head(const Object& object) {
  Head found = object.bucket->head(object);
  if (!found.entry && found.reply.status != 404) throw object.bucket->refusal(object, "read", found.reply);
  return found;
}

// False where the store refuses for good, as for a lack of rights.
bool try_to_remove(const Object& object) {
  try {
    return object.bucket->remove(object, "");
  } catch (const Error& error) {
    if (error.code() != Code::io || error.retry()) throw;
    return false;
  }
}

}  // namespace

bool withdraw(const Object& folder, const JournalEntry& entry, bool may_be_open) {
  if (entry.replaces && !entry.replaced_bytes) return false;
  const Object object = folder.with_key(join_path(folder.key, entry.name));
  Bucket& bucket = *object.bucket;
  // A completion that is under way must not land after the look. Azure has no abort.
  if (may_be_open && !entry.upload.empty()) bucket.abort_upload(object, entry.upload);
  const Head found = require_head(object);
  if (!found.entry || found.mark != entry.mark) return false;
  if (!entry.replaced_bytes) return bucket.remove(object, found.entry->version);
  const Reply reply = bucket.put_whole(object, UploadId::fresh().mark, Body(*entry.replaced_bytes), true);
  if (!reply.ok()) throw bucket.refusal(object, "write", reply);
  return true;
}

CommitJournal::CommitJournal(Transfers& transfers, Object folder, const std::string& id)
    : transfers_(transfers), folder_(std::move(folder)), key_(journal_prefix(folder_) + id) {}

void CommitJournal::open(std::vector<JournalEntry> entries) {
  entries_ = std::move(entries);
  put(key_, document_text(journal_format, StoredJournal{entries_}));
}

bool CommitJournal::is_contested() {
  const JournalFiles listed = list_files();
  return !listed.journal || !listed.claims.empty();
}

void CommitJournal::commit() {
  std::exception_ptr failure;
  try {
    close();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  folder_.request_options = {Effort::clean_up};
  try {
    // A request that failed may have arrived, or may still arrive, so this job must claim like any other.
    if (!failure || !take_back()) {
      wait_for_claims();
      if (has_published_object()) return;
    }
  } catch (const Error& error) {
    throw with_outcome(
        error, "; every part was published, but the commit is in doubt",
        "run the job again only if the parts are gone or " + folder_.with_key(key_).url() + " is there");
  }
  if (failure) std::rethrow_exception(failure);
  throw taken_back();
}

void CommitJournal::discard() {
  folder_.request_options = {Effort::clean_up};
  close();
}

void CommitJournal::settle() {
  if (const std::optional<Entry> journal = list_files().journal; journal && load(*journal)) {
    const auto age =
        std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(journal->modified_ns);
    const auto end = Clock::now() + grace_for(entries_.size()) - std::max(age, decltype(age)::zero());
    bool is_open = true;
    for (; is_open && Clock::now() < end; is_open = list_files().journal.has_value())
      transfers_.client.pause(folder_.request_options, poll_interval);
    if (is_open) take_back();
  }
  wait_for_claims();
}

Error CommitJournal::taken_back() const {
  return {Code::busy, folder_.url(), "another job took this one for interrupted, and took its parts back",
          "run it again"};
}

CommitJournal::JournalFiles CommitJournal::list_files() {
  JournalFiles listed;
  folder_.bucket->list(folder_.with_key(key_), {}, [&](Entry file) {
    if (file.size_bytes == 0) return;
    if (file.path == key_) {
      listed.journal = std::move(file);
    } else {
      listed.claims.push_back(std::move(file));
    }
  });
  return listed;
}

// Reads a journal, or the copy in a claim. False if it has gone since it was listed.
bool CommitJournal::load(const Entry& file) {
  const Object object = folder_.with_key(file.path);
  std::string text(file.size_bytes, '\0');
  try {
    object.bucket->read(object, file, 0, text);
  } catch (const Error&) {
    const std::optional<Entry> now = require_head(object).entry;
    if (now && now->size_bytes != 0) throw;
    return false;
  }
  const auto is_valid = [](const StoredJournal& journal, uint64_t) {
    return std::ranges::all_of(journal.objects, [](const JournalEntry& entry) {
      return is_stored_name(entry.name) && !entry.mark.empty();
    });
  };
  entries_ = parse_document<StoredJournal>(journal_format, text, object.url(), is_valid).objects;
  return true;
}

void CommitJournal::put(const std::string& key, std::string_view text) {
  const Object object = folder_.with_key(key);
  const Reply reply = object.bucket->put_whole(object, UploadId::fresh().mark, Body(text), true);
  if (!reply.ok()) throw object.bucket->refusal(object, "write", reply);
}

void CommitJournal::close() {
  // A job that may write but not remove empties the journal instead.
  if (!try_to_remove(folder_.with_key(key_))) put(key_, "");
}

// False, with no part touched, if the journal was closed first.
bool CommitJournal::take_back() {
  const std::string claim = key_ + std::string(claim_infix) + new_commit_id();
  put(claim, document_text(journal_format, StoredJournal{entries_}));
  const JournalFiles listed = list_files();
  if (listed.journal && !entries_.empty()) {
    // The last goes first, since a manifest must not outlive its parts.
    withdraw(folder_, entries_.back(), true);
    transfers_.for_each(entries_.size() - 1, [&](size_t at) { withdraw(folder_, entries_[at], true); });
    // In this order, or a live owner could see its journal with no claim, and commit.
    close();
    for (const Entry& other : listed.claims) folder_.bucket->remove(folder_.with_key(other.path), "");
  } else {
    folder_.bucket->remove(folder_.with_key(claim), "");
  }
  return listed.journal.has_value();
}

// With the journal closed, only a claimant knows whether it saw the journal in time.
void CommitJournal::wait_for_claims() {
  const Clock::time_point started = Clock::now();
  for (std::vector<Entry> claims; !(claims = list_files().claims).empty();) {
    if (entries_.empty() && !load(claims.front())) continue;
    if (!has_published_object()) {
      for (const Entry& claim : claims) folder_.bucket->remove(folder_.with_key(claim.path), "");
      return;
    }
    if (Clock::now() - started > grace_for(entries_.size())) {
      throw Error(
          Code::busy, folder_.with_key(claims.front().path).url(),
          "is from a job that began to take a commit back just as that commit ended",
          "once that job has ended, keep all the objects that this file lists or none, and remove it");
    }
    std::this_thread::sleep_for(poll_interval);
  }
}

bool CommitJournal::has_published_object() {
  return std::any_of(entries_.rbegin(), entries_.rend(), [&](const JournalEntry& entry) {
    if (entry.replaces) return false;
    const Head found = require_head(folder_.with_key(join_path(folder_.key, entry.name)));
    return found.entry && found.mark == entry.mark;
  });
}

bool may_remove_journal(const Object& folder) {
  return try_to_remove(folder.with_key(journal_prefix(folder)));
}

void settle_commits(Transfers& transfers, const Object& folder) {
  const std::string prefix = journal_prefix(folder);
  std::set<std::string> ids;
  folder.bucket->list(folder.with_key(prefix), {.one_level = true}, [&](const Entry& file) {
    const std::string rest = file.path.substr(prefix.size());
    if (!file.is_folder && file.size_bytes != 0) ids.insert(rest.substr(0, rest.find(claim_infix)));
  });
  for (const std::string& id : ids) CommitJournal(transfers, folder, id).settle();
}

}  // namespace cleave::io::store
