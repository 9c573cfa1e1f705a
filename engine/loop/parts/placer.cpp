#include "loop/parts/placer.h"

#include <algorithm>
#include <atomic>

#include "loop/parts/checksum.h"

namespace cleave::engine {

class SharedSink {
 public:
  explicit SharedSink(std::unique_ptr<io::Sink> sink) : sink_(std::move(sink)) {}

  void expect_write() { ++unfinished_; }

  // The write that is placed last is still to come.
  void expect_no_more(uint64_t size_bytes) {
    size_bytes_ = size_bytes;
    --unfinished_;
  }

  void write(uint64_t offset, std::span<const io::OutputBytes> pieces) {
    if (!pieces.empty()) sink_->write(offset, pieces);
    if (--unfinished_ != 0) return;
    sink_->seal(size_bytes_);
    sink_.reset();
  }

 private:
  std::unique_ptr<io::Sink> sink_;
  std::atomic<size_t> unfinished_ = 1;  // writes, and one more while the part is open
  uint64_t size_bytes_ = 0;
};

void write(Write& placed) {
  std::vector<io::OutputBytes> pieces;
  pieces.reserve(3 + placed.more_records.size());
  if (!placed.opening.empty()) pieces.push_back({placed.opening});
  if (!placed.body.bytes.empty()) pieces.push_back(std::move(placed.body));
  for (const Records& records : placed.more_records) pieces.push_back({records.bytes()});
  if (!placed.closing.empty()) pieces.push_back({placed.closing});
  placed.sink->write(placed.offset, pieces);
}

struct Placer::Lane {
  uint64_t parts_made = 0;
  // The rest is of its open part.
  std::shared_ptr<SharedSink> sink;
  size_t part = 0;
  std::unique_ptr<io::Envelope> envelope;
  std::optional<Checksum> checksum;

  void count(WrittenPart& written, std::string_view stored) {
    written.stored_bytes += stored.size();
    if (checksum) checksum->add(stored);
  }
};

Placer::Placer(io::Destination& destination, const PartForm& form, Namer namer)
    : destination_(destination), form_(form), namer_(std::move(namer)) {}

Placer::~Placer() = default;

Placer::Lane& Placer::lane_of(const Chunk& chunk) {
  if (chunk.lane >= lanes_.size()) lanes_.resize(chunk.lane + 1);
  return lanes_[chunk.lane];
}

uint64_t Placer::room_in(const Lane& lane) const {
  return form_.most_bytes - form_.closing_bytes -
         (lane.sink ? parts_[lane.part].stored_bytes : form_.opening.size());
}

void Placer::place(Chunk& chunk, std::vector<Write>& writes, const Refusal& refusal) {
  Lane& lane = lane_of(chunk);
  if (chunk.encoded.size_bytes > room_in(lane)) {
    fit_in_pieces(lane, chunk, writes, refusal);
  } else if (!chunk.records.empty() || chunk.is_empty_part) {
    add(lane, chunk, chunk.records, writes);
  }
  if (chunk.ends_part && lane.sink) end_part(lane, writes);
}

void Placer::place_empty_part(std::vector<Write>& writes) {
  Chunk empty{.expected_bytes = 0};
  add(lane_of(empty), empty, empty.records, writes);
  end_part(lanes_.front(), writes);
}

// Only a compressed size shows whether rows fit. So this tries as many as the last ratio suggests, until the
// part is nearly full; that costs about one more encoding of a chunk for each part.
void Placer::fit_in_pieces(Lane& lane, Chunk& chunk, std::vector<Write>& writes, const Refusal& refusal) {
  const uint64_t nearly_full_bytes = form_.most_bytes / 50;
  Records rest = chunk.records;
  Records trial = rest;
  while (true) {
    const double ratio =
        static_cast<double>(trial.size_bytes()) / static_cast<double>(chunk.encoded.size_bytes);
    size_t most_bytes = rest.size_bytes();
    const bool fits = chunk.encoded.size_bytes <= room_in(lane);
    if (fits) {
      add(lane, chunk, trial, writes);
      rest.drop(trial);
      if (rest.empty()) return;
    } else if (trial.count == 1 && !lane.sink) {
      throw refusal(trial);
    }
    if (lane.sink && (room_in(lane) < nearly_full_bytes || (!fits && trial.count == 1))) {
      end_part(lane, writes);
    } else if (!fits) {
      most_bytes = trial.size_bytes() * 9 / 10;
    }
    const double likely_bytes =
        std::min(static_cast<double>(room_in(lane)) * ratio * 0.99, static_cast<double>(most_bytes));
    trial = rest.before(
        std::max(rest.boundary_up_to(rest.begin + static_cast<size_t>(likely_bytes)), rest.after_records(1)));
    chunk.encoded = form_.encoder->encode(trial.bytes());
  }
}

void Placer::begin_part(Lane& lane, const Chunk& chunk) {
  lane.part = parts_.size();
  parts_.push_back({namer_(chunk.folder, lane.parts_made++)});
  const bool can_tell =
      chunk.expected_bytes != io::unknown_size && form_.encoder == nullptr && !form_.many_open;
  const io::PartHint hint{can_tell ? form_.opening.size() + chunk.expected_bytes : io::unknown_size,
                          form_.many_open, form_.at_once};
  lane.sink = std::make_shared<SharedSink>(destination_.create(parts_.back().name, hint));
  if (form_.encoder != nullptr) lane.envelope = form_.encoder->envelope();
  if (lane.envelope && !form_.prefix.empty()) lane.envelope->add(form_.prefix, form_.encoded_prefix);
  if (form_.checksums) lane.checksum.emplace();
}

void Placer::add(Lane& lane, Chunk& chunk, const Records& records, std::vector<Write>& writes) {
  Write placed;
  if (!lane.sink) {
    begin_part(lane, chunk);
    placed.opening = form_.opening;
  }
  WrittenPart& part = parts_[lane.part];
  placed.sink = lane.sink;
  placed.offset = part.stored_bytes;
  if (!lane.envelope) {
    placed.body = {records.bytes(), chunk.file, chunk.file_offset};
  } else if (!records.empty()) {
    lane.envelope->add(records.bytes(), chunk.encoded);
    placed.body = {chunk.encoded.bytes()};
    placed.encoded = std::move(chunk.encoded.buffer);
  }
  lane.count(part, placed.opening);
  lane.count(part, placed.body.bytes);
  part.amount += amount_of(records);
  placed.more_records = std::move(chunk.more_records);
  for (const Records& more : placed.more_records) {
    lane.count(part, more.bytes());
    part.amount += amount_of(more);
  }
  const Records& last = placed.more_records.empty() ? records : placed.more_records.back();
  if (!last.empty()) part.last_record_bytes = last.end - last.boundary_up_to(last.end - 1);
  lane.sink->expect_write();
  writes.push_back(std::move(placed));
}

void Placer::end_part(Lane& lane, std::vector<Write>& writes) {
  WrittenPart& part = parts_[lane.part];
  if (writes.empty() || writes.back().sink != lane.sink) {
    writes.push_back({lane.sink, part.stored_bytes});
    lane.sink->expect_write();
  }
  if (lane.envelope) writes.back().closing = lane.envelope->closing();
  lane.count(part, writes.back().closing);
  if (lane.checksum) part.checksum = lane.checksum->value();
  lane.sink->expect_no_more(part.stored_bytes);
  lane = {lane.parts_made};
}

}  // namespace cleave::engine
