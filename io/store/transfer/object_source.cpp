#include "store/transfer/object_source.h"

#include <algorithm>
#include <deque>
#include <future>

#include "io/shared_buffer.h"
#include "io/waiting.h"

namespace cleave::io::store {
namespace {

constexpr size_t range_bytes = 4 * MiB;
constexpr size_t peek_bytes = 256 * KiB;
constexpr std::chrono::microseconds time_per_range{40};
constexpr size_t least_ranges = 16;
constexpr size_t ranges_per_connection = 8;  // so that one slow reply does not leave the others idle

// A range on its way. The transfer shares it, so a source can drop it without waiting.
struct Fetch {
  Entry entry;
  Extent extent;
  Budget::Reservation share;
  Buffer buffer;
  std::atomic<bool> dropped = false;
};

class ObjectSource final : public Source {
 public:
  ObjectSource(Transfers& transfers, Locate locate, std::span<const Entry> entries, const ReadRange& range)
      : transfers_(transfers),
        locate_(std::move(locate)),
        entries_(entries),
        range_(range),
        offset_(range.first_offset) {
    if (!range_.peek) ++transfers_.sources;
  }
  ObjectSource(const ObjectSource&) = delete;
  ObjectSource& operator=(const ObjectSource&) = delete;
  ~ObjectSource() override {
    while (!queue_.empty()) pop().fetch->dropped = true;
    if (!range_.peek) --transfers_.sources;
  }

  std::optional<Extent> next() override {
    if (range_.peek && unfinished_) {
      // More is wanted than the start, which is all that was fetched.
      const Extent& latest = unfinished_->extent;
      queue_.push_front(
          start(fetch_of(unfinished_->entry, latest.input, latest.offset + latest.size_bytes, range_bytes)));
    }
    unfinished_.reset();
    read_ahead();
    if (queue_.empty()) return std::nullopt;

    Queued first = pop();
    wait_for(first);
    Fetch& fetch = *first.fetch;
    fetch.share.reset();
    Extent extent = fetch.extent;
    extent.bytes = share(std::move(fetch.buffer));
    if (extent.size_bytes == 0) extent.bytes = {extent.bytes, ""};  // null would mean that it is not loaded
    if (!extent.last) unfinished_ = std::move(first.fetch);
    return extent;
  }

  void skip_input() override {
    if (!unfinished_) return;
    const size_t input = std::exchange(unfinished_, nullptr)->extent.input;
    while (!queue_.empty() && queue_.front().fetch->extent.input == input) pop().fetch->dropped = true;
    if (input_ == input) move_to_next_input();
  }

 private:
  struct Queued {
    std::shared_ptr<Fetch> fetch;
    std::future<void> done;  // not valid where there is nothing to fetch
  };

  void wait_for(Queued& queued) const {
    if (!queued.done.valid()) return;
    // The transfer itself watches for cancellation, and would go on trying for a task that has failed.
    while (queued.done.wait_for(check_interval) != std::future_status::ready) {
      if (range_.abandoned.stop_requested()) queued.fetch->dropped = true;
    }
    queued.done.get();
  }

  void read_ahead() {
    while (input_ < entries_.size() && queue_.size() < most_queued()) {
      const Entry& entry = entries_[input_];
      if (entry.size_bytes == unknown_size && !details_) {
        if (!queue_.empty()) return;  // its error must wait for its turn
        details_ = look_up(entry.path);
      }
      std::shared_ptr<Fetch> fetch =
          fetch_of(details_ ? *details_ : entry, input_, offset_, range_.peek ? peek_bytes : range_bytes);
      if (!afford(*fetch)) return;
      offset_ += fetch->extent.size_bytes;
      if (fetch->extent.last || range_.peek) move_to_next_input();
      queue_.push_back(start(std::move(fetch)));
    }
  }

  // A server close by only gets slower with many requests at once, so the queue follows the distance.
  // Whoever peeks may want only the first input, so earns its read-ahead by going on.
  size_t most_queued() const {
    const Client& client = transfers_.client;
    const size_t most = std::clamp<size_t>(client.round_trip() / time_per_range, least_ranges,
                                           least_ranges + client.most_connections() * ranges_per_connection);
    if (!range_.peek || queue_.empty()) return most;
    return std::min(most, queue_.front().fetch->extent.input + 1);
  }

  // A source with nothing on its way may always fetch, so that none waits for another.
  bool afford(Fetch& fetch) {
    const size_t size_bytes = round_up(fetch.extent.size_bytes, page_bytes);
    const size_t fair_bytes =
        transfers_.reading.total_bytes() / std::max(transfers_.sources.load(), range_.peek ? 8U : 1U);
    if (queued_bytes_ + size_bytes <= fair_bytes) fetch.share = transfers_.reading.try_take(size_bytes);
    return fetch.share || queue_.empty();
  }

  Entry look_up(const std::string& url) const {
    const Object object = locate_(url);
    Head head = object.bucket->head(object);
    if (!head.entry) throw object.bucket->refusal(object, "read", head.reply);
    return std::move(*head.entry);
  }

  std::shared_ptr<Fetch> fetch_of(const Entry& entry, size_t input, uint64_t offset,
                                  size_t most_bytes) const {
    const uint64_t end =
        input + 1 == entries_.size() ? std::min(entry.size_bytes, range_.last_end) : entry.size_bytes;
    const uint64_t size_bytes = std::min<uint64_t>(most_bytes, end - std::min(offset, end));
    auto fetch = std::make_shared<Fetch>();
    fetch->entry = entry;
    fetch->extent = {
        .input = input, .offset = offset, .size_bytes = size_bytes, .last = offset + size_bytes >= end};
    return fetch;
  }

  Queued start(std::shared_ptr<Fetch> fetch) {
    queued_bytes_ += fetch->extent.size_bytes;
    if (fetch->extent.size_bytes == 0) return {std::move(fetch)};
    auto done = transfers_.readers.submit([fetch, locate = locate_, &pool = transfers_.context.buffers()] {
      if (fetch->dropped) throw cancellation();
      Object object = locate(fetch->entry.path);
      object.request_options.dropped = &fetch->dropped;
      fetch->buffer = pool.take(fetch->extent.size_bytes);
      object.bucket->read(object, fetch->entry, fetch->extent.offset,
                          {fetch->buffer.data(), fetch->extent.size_bytes});
    });
    return {std::move(fetch), std::move(done)};
  }

  Queued pop() {
    Queued first = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= first.fetch->extent.size_bytes;
    return first;
  }

  void move_to_next_input() {
    ++input_;
    offset_ = 0;
    details_.reset();
  }

  Transfers& transfers_;
  const Locate locate_;
  const std::span<const Entry> entries_;
  const ReadRange range_;

  size_t input_ = 0;  // where the next range starts
  uint64_t offset_;
  std::optional<Entry> details_;  // of that input, if it came without any
  std::deque<Queued> queue_;
  size_t queued_bytes_ = 0;
  std::shared_ptr<Fetch> unfinished_;  // the latest that was handed over, if its input has more
};

}  // namespace

std::unique_ptr<Source> open_object_source(Transfers& transfers, Locate locate,
                                           std::span<const Entry> entries, const ReadRange& range) {
  return std::make_unique<ObjectSource>(transfers, std::move(locate), entries, range);
}

}  // namespace cleave::io::store
