// How parts become segments, at sizes and counts that a test cannot afford to send to a server.
#include <gtest/gtest.h>

#include <random>

#include "store/commit/store_destination.h"

namespace cleave::io::store {
namespace {

constexpr uint64_t GiB = 1024 * MiB;
constexpr uint64_t TiB = 1024 * GiB;
constexpr UploadLimits s3_limits{10'000, 5 * GiB};

TEST(SegmentSizes, HoldFiftyGigabytesInSmallSegmentsAndFiveTebibytesUnannounced) {
  const SegmentSizes sizes(s3_limits, unknown_size);
  EXPECT_GE(sizes.end_of_segments_up_to(8 * MiB), 50 * GiB);
  EXPECT_GE(sizes.capacity_bytes(), 5 * TiB);
  uint64_t offset = 0;
  for (size_t index = 0; index < s3_limits.most_segments; offset += sizes.size_of(index++)) {
    ASSERT_LE(sizes.size_of(index), s3_limits.largest_segment_bytes);
    ASSERT_EQ(sizes.place_of(offset).index, index);
    ASSERT_EQ(sizes.place_of(offset + sizes.size_of(index) - 1).offset, offset);
  }
  EXPECT_EQ(offset, sizes.capacity_bytes());
}

TEST(SegmentSizes, ReachTheServicesLimitWhenThatIsExpected) {
  for (const UploadLimits limits : {s3_limits, UploadLimits{50'000, 4000 * MiB}}) {
    const uint64_t largest_bytes = limits.most_segments * limits.largest_segment_bytes;
    EXPECT_EQ(SegmentSizes(limits, largest_bytes).capacity_bytes(), largest_bytes);
    EXPECT_EQ(SegmentSizes(limits, TiB).size_of(0), 8 * MiB);
  }
}

TEST(UploadId, SurvivesAsText) {
  UploadId upload_id = UploadId::fresh();
  upload_id.id = "a,b%";
  upload_id.proofs = {"\"etag\" crc==", ""};
  const UploadId again = UploadId::parse(upload_id.token()).value_or(UploadId{});
  EXPECT_EQ(std::tie(again.mark, again.id, again.proofs),
            std::tie(upload_id.mark, upload_id.id, upload_id.proofs));
  EXPECT_FALSE(UploadId::parse("17").has_value());
}

// Every part repeats this, so any run of bytes can be made or checked from its offset alone.
constexpr size_t period_bytes = 1'000'003;
std::string_view pattern_at(uint64_t offset, size_t most_bytes) {
  static const std::string pattern = [] {
    std::string bytes(period_bytes, '\0');
    std::ranges::generate(bytes,
                          [random = std::minstd_rand(1)]() mutable { return static_cast<char>(random()); });
    return bytes;
  }();
  return std::string_view(pattern).substr(offset % period_bytes, most_bytes);
}

void write_pattern(Sink& sink, uint64_t offset, size_t size_bytes) {
  std::vector<OutputBytes> pieces;
  for (size_t done = 0; done < size_bytes; done += pieces.back().bytes.size()) {
    pieces.push_back({pattern_at(offset + done, size_bytes - done)});
  }
  sink.write(offset, pieces);
}

// Allows only 50 segments, so that they grow early. It checks each against the pattern.
class CheckingBucket final : public Bucket {
 public:
  using Bucket::Bucket;

  UploadLimits limits() const override { return {50, 32 * MiB}; }
  std::string begin_upload(const Object& object, const std::string&) override { return object.key; }
  std::string put_segment(const Object&, const UploadId&, size_t index, const Body& body) override {
    uint64_t offset = 0;
    for (size_t before = 0; before < index; ++before)
      offset += SegmentSizes(limits(), unknown_size).size_of(before);
    bool right = true;
    body.for_each_run([&](std::string_view run) {
      while (!run.empty()) {
        const std::string_view expected = pattern_at(offset, run.size());
        right = right && run.starts_with(expected);
        run.remove_prefix(expected.size());
        offset += expected.size();
      }
    });
    return right ? "right" : "wrong";
  }
  void abort_upload(const Object&, const std::string&) override { ++aborted; }

  std::atomic<int> aborted = 0;

 private:
  Reply complete(const Object&, const UploadId&, bool) override { return {}; }
  Reply put_whole(const Object&, const std::string&, const Body&, bool) override { return {}; }
  std::vector<std::string> open_uploads(const Object&) override { return {}; }
  Site site(const Object&) override { return {}; }
  Page list_page(const Object&, ListQuery, const std::string&) override { return {}; }
  void address_and_sign(const Object&, Request&) override { throw std::logic_error("nothing is to be sent"); }
  bool adapt(const Object&, const Reply&, Moment) override { return false; }
  std::string access_advice(const Object&) override { return {}; }
};

TEST(Refusal, InvitesARetryOnlyWhereOneMaySucceed) {
  Context context({});
  Client client(context);
  CheckingBucket bucket(client);
  const std::pair<Reply, bool> cases[] = {
      {{.status = 503, .code = "SlowDown"}, true},
      {{.status = 400, .code = "RequestTimeout"}, true},
      {{.failure = Failure::broken}, true},
      {{.failure = Failure::permanent}, false},
      {{.status = 403, .code = "AccessDenied"}, false},
      {{.status = 404, .code = "NoSuchBucket"}, false},
      {{.status = 412, .code = "LeaseIdMissing"}, false},
      {{.status = 409, .code = "SnapshotsPresent"}, false},
  };
  for (const auto& [reply, retry] : cases) {
    const Error error = bucket.refusal({&bucket, "s3://b", "k"}, "write", reply);
    EXPECT_EQ(error.retry(), retry) << error.what();
    EXPECT_EQ(with_outcome(error, "; some parts are published", "run again").retry(), retry) << error.what();
  }
}

class Staging : public testing::Test {
 protected:
  std::unique_ptr<Destination> stage(const StageOptions& options = {}) {
    return open_store_destination(transfers, {&bucket, "s3://b", "out"}, options);
  }
  static std::vector<std::string> proofs_in(const Receipt& receipt) {
    return UploadId::parse(receipt.token).value_or(UploadId{}).proofs;
  }

  Context context{Settings{}};
  Transfers transfers{context};
  CheckingBucket bucket{transfers.client};
};

TEST_F(Staging, MovesToTheSpoolWhenSegmentsOutgrowMemory) {
  constexpr size_t write_bytes = 3'000'000;
  constexpr size_t writes = 108;  // 32 segments of 8 MiB and one of 16 in memory, and two in the spool
  const auto destination = stage();
  const auto sink = destination->create("big", {});
  for (size_t number = 0; number < writes; ++number)
    write_pattern(*sink, (number ^ 1) * write_bytes, write_bytes);
  sink->seal(writes * write_bytes);
  EXPECT_EQ(proofs_in(destination->finish().at(0)), std::vector<std::string>(35, "right"));
  EXPECT_THROW(write_pattern(*destination->create("too big", {}), GiB, 1), Error);
}

TEST_F(Staging, KeepsManyOpenPartsApart) {
  const auto destination = stage();
  std::vector<std::unique_ptr<Sink>> sinks(500);
  for (size_t at = 0; at < sinks.size(); ++at)
    sinks[at] = destination->create(std::to_string(at), {.one_of_many_open = true});
  transfers.for_each(2 * sinks.size(),
                     [&](size_t at) { write_pattern(*sinks[at / 2], at % 2 * 100, at % 2 != 0 ? at : 100); });
  for (size_t at = 0; at < sinks.size(); ++at) sinks[at]->seal(100 + 2 * at + 1);
  const std::vector<Receipt> receipts = destination->finish();
  ASSERT_EQ(receipts.size(), sinks.size());
  for (const Receipt& receipt : receipts) EXPECT_EQ(proofs_in(receipt), std::vector<std::string>{"right"});
}

TEST_F(Staging, AbortsWhatIsUnpublishedUnlessAPlanWillPublishIt) {
  for (const std::string plan : {"", "p1"}) {
    bucket.aborted = 0;
    auto destination = stage({.plan = plan});
    for (const std::string name : {"sealed", "given up"}) {
      const auto sink = destination->create(name, {});
      write_pattern(*sink, 0, 9 * MiB);
      if (name == "sealed") sink->seal(9 * MiB);
    }
    EXPECT_EQ(destination->finish().size(), 1);
    destination.reset();
    EXPECT_EQ(bucket.aborted, plan.empty() ? 2 : 1);
  }
}

}  // namespace
}  // namespace cleave::io::store
