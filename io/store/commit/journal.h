// The journal of a commit on a store. It is written before the first part, and removing it is the commit
// point.
//
// A store has no lock, so the job that wrote a journal may be alive while another takes it back. The other
// job writes a claim and then looks for the journal; the owner removes the journal and then looks for claims.
// So at least one sees the other, and the owner never reports a commit whose parts then go.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/bucket.h"
#include "store/transfer/transfers.h"

namespace cleave::io::store {

// An object that a commit is about to make visible.
struct JournalEntry {
  std::string name;
  std::string mark;
  std::string upload;  // the store's name for it, if it has one
  bool replaces = false;
  std::optional<std::string> replaced_bytes;  // kept so that a manifest can be put back
};

// Removes the object if the commit made it, and returns whether it did.
bool withdraw(const Object& folder, const JournalEntry& entry, bool may_be_open);

class CommitJournal {
 public:
  CommitJournal(Transfers& transfers, Object folder, const std::string& id);

  void open(std::vector<JournalEntry> entries);
  // Whether another job is taking the commit back, or has done so.
  bool is_contested();
  // Passes the commit point. Throws unless the commit is known to have happened.
  void commit();
  // After every object has been withdrawn.
  void discard();

  // For the journal of another job: waits a moment for that job, and then takes the commit back.
  void settle();

  Error taken_back() const;

 private:
  struct JournalFiles {
    std::optional<Entry> journal;  // only while it is open
    std::vector<Entry> claims;
  };

  JournalFiles list_files();
  bool load(const Entry& file);
  void put(const std::string& key, std::string_view text);
  void close();
  bool take_back();
  void wait_for_claims();
  bool has_published_object();

  Transfers& transfers_;
  Object folder_;
  std::string key_;
  std::vector<JournalEntry> entries_;
};

// Asks by removing a journal that does not exist.
bool may_remove_journal(const Object& folder);

// Settles every commit into this folder that has not reached its commit point.
void settle_commits(Transfers& transfers, const Object& folder);

}  // namespace cleave::io::store
