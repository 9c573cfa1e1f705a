#include "store/transfer/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "io/text.h"
#include "local/files.h"
#include "store/login/environment.h"

#include "write/segments.h"

namespace cleave::io::store {
namespace {

constexpr size_t gather_bytes = 64 * KiB;

// /tmp is often memory, which is what has run out.
std::string temporary_folder() {
  std::string folder = variable({"TMPDIR"});
  if (!folder.empty()) return folder;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

Descriptor create_nameless_file(const Context& context, const std::string& folder) {
  return Descriptor(static_cast<int>(require(context, {Op::create, folder}, [&](size_t) {
    std::string path = join_path(folder, "cleave-XXXXXX");
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(path.c_str());
    return descriptor;
  })));
}

}  // namespace

Spool::Spool(const Context& context) : context_(context), folder_(temporary_folder()) {}

Spool::Region::Region(Spool& spool, size_t size_bytes) : spool_(spool), size_bytes_(size_bytes) {
  const std::lock_guard lock(spool_.mutex_);
  if (!spool_.file_) spool_.file_ = create_nameless_file(spool_.context_, spool_.folder_);
  const auto vacant = spool_.vacant_.extract(size_bytes);
  start_ = vacant ? vacant.mapped() : std::exchange(spool_.end_, spool_.end_ + size_bytes);
}

Spool::Region::~Region() {
  // Where holes cannot be punched, the space is at least used again.
  fallocate(spool_.file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(start_),
            static_cast<off_t>(size_bytes_));
  best_effort([this] {
    const std::lock_guard lock(spool_.mutex_);
    spool_.vacant_.emplace(size_bytes_, start_);
  });
}

void Spool::Region::write(size_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    done += require(spool_.context_, {Op::write, spool_.folder_, {}, bytes.size() - done},
                    [&](size_t size_bytes) {
                      return pwrite(spool_.file_.get(), bytes.data() + done, size_bytes,
                                    static_cast<off_t>(start_ + offset + done));
                    });
  }
}

void Spool::Region::read(size_t offset, std::span<char> into) const {
  for (size_t done = 0; done < into.size();) {
    const Call call{Op::read, spool_.folder_, {}, into.size() - done};
    const size_t got_bytes = require(spool_.context_, call, [&](size_t size_bytes) {
      return pread(spool_.file_.get(), into.data() + done, size_bytes,
                   static_cast<off_t>(start_ + offset + done));
    });
    if (got_bytes == 0) throw system_error(call, EIO);
    done += got_bytes;
  }
}

void SpooledSegments::write(uint64_t offset, OutputCursor& cursor) {
  std::array<char, gather_bytes> gathered;  // pieces may be single records, too small for a call each
  while (!cursor.done()) {
    const SegmentSizes::SegmentPosition place = sizes_.place_of(offset);
    const size_t within = offset - place.offset;
    const size_t size_bytes =
        cursor.copy_to({gathered.data(), std::min(gathered.size(), place.size_bytes - within)});
    region_at(place).write(within, {gathered.data(), size_bytes});
    count_filled(place, size_bytes);
    offset += size_bytes;
  }
}

void SpooledSegments::seal(uint64_t size_bytes) {
  if (open_.empty()) return;
  auto last = open_.extract(open_.begin());
  if (!open_.empty() || last.key() + last.mapped().size_bytes != size_bytes) {
    throw not_written_once();
  }
  receive_(std::move(last.mapped()));
}

const Spool::Region& SpooledSegments::region_at(const SegmentSizes::SegmentPosition& place) {
  const std::lock_guard lock(mutex_);
  SpooledSegment& segment = open_[place.offset];
  if (!segment.region) segment = {place.index, 0, std::make_unique<Spool::Region>(spool_, place.size_bytes)};
  return *segment.region;
}

void SpooledSegments::count_filled(const SegmentSizes::SegmentPosition& place, size_t size_bytes) {
  std::unique_lock lock(mutex_);
  if ((open_.at(place.offset).size_bytes += size_bytes) < place.size_bytes) return;
  auto whole = open_.extract(place.offset);
  lock.unlock();
  receive_(std::move(whole.mapped()));
}

}  // namespace cleave::io::store
