#include <gtest/gtest.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "cleave/error.hpp"
#include "codec/encode/encoders.h"
#include "io/codec.h"
#include "samples.h"
#include "support/random_bytes.h"

namespace cleave::io {
namespace {

using test::random_bytes;
using test::repeated;
using test::rows;

// Whether the reference library finds exactly one member or frame, with a checksum, that holds `raw`.
bool holds(Codec codec, const std::string& part, const std::string& raw) {
  std::string found(raw.size() + 1, 0);
  if (codec == Codec::zstd) {
    return (part[4] & 0x04) != 0 && ZSTD_findFrameCompressedSize(part.data(), part.size()) == part.size() &&
           ZSTD_decompress(found.data(), found.size(), part.data(), part.size()) == raw.size() &&
           found.starts_with(raw);
  }
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(part.data()),
                  .avail_in = static_cast<uInt>(part.size()),
                  .next_out = reinterpret_cast<Bytef*>(found.data()),
                  .avail_out = static_cast<uInt>(found.size())};
  inflateInit2(&stream, 16 + MAX_WBITS);
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.avail_in == 0 && stream.avail_out == 1 && found.starts_with(raw);
}

// Periods of 1, 4 and 8 are the offsets that zstd assumes at the start of a frame.
std::vector<std::string> assorted_runs(unsigned seed) {
  std::vector<std::string> runs = {
      "", "x", "id,name\n", random_bytes(3000, seed), rows(20'000, seed), rows(300, seed)};
  for (const size_t period : {1, 2, 3, 4, 5, 8, 13, 100}) {
    runs.push_back(repeated(random_bytes(period, seed + period), 600 / period) + rows(period * 7, seed));
    runs.push_back(repeated(random_bytes(period, seed), 9));
  }
  runs.emplace_back(5000, '\0');
  runs.emplace_back(5000, '\xFF');
  runs.push_back(std::string(5000, '\0') + rows(100));
  return runs;
}

class Encode : public testing::TestWithParam<Codec> {
 protected:
  static int highest_level() { return GetParam() == Codec::gzip ? 9 : 22; }

  // Encodes the runs in their order, and stores them in `order`.
  static bool round_trips(Encoder& encoder, const std::vector<std::string>& runs,
                          const std::vector<size_t>& order) {
    std::vector<Encoded> encoded;
    encoded.reserve(runs.size());
    for (const std::string& run : runs) encoded.push_back(encoder.encode(run));
    const auto envelope = encoder.envelope();
    const size_t closing_bytes = envelope->closing().size();
    std::string part = envelope->opening();
    std::string raw;
    for (const size_t index : order) {
      envelope->add(runs[index], encoded[index]);
      part += encoded[index].bytes();
      raw += runs[index];
    }
    return envelope->closing().size() == closing_bytes && holds(GetParam(), part + envelope->closing(), raw);
  }

  Context context_{Settings{}};
};

TEST_P(Encode, AnEnvelopeWithNoRunsIsValid) {
  EXPECT_TRUE(round_trips(*make_encoder(context_, GetParam(), {}), {}, {}));
}

TEST_P(Encode, RunsJoinInAnyOrderAtEveryLevel) {
  for (int level = 1; level <= highest_level(); ++level) {
    const std::vector<std::string> runs = assorted_runs(level);
    std::minstd_rand random(level);
    std::vector<size_t> order(300);
    for (size_t& index : order) index = random() % runs.size();
    EXPECT_TRUE(round_trips(*make_encoder(context_, GetParam(), level), runs, order)) << "level " << level;
  }
}

TEST_P(Encode, TakesLongRunsWhetherOrNotTheyCompress) {
  const std::vector<std::string> runs = {repeated(rows(MiB + 1), 17), repeated(random_bytes(MiB), 3),
                                         random_bytes(65536)};
  EXPECT_TRUE(round_trips(*make_encoder(context_, GetParam(), {}), runs, {2, 1, 0, 2}));
}

TEST_P(Encode, GivesTheSameBytesOnAnyThreadAfterAnyOtherRun) {
  std::vector<std::string> runs = assorted_runs(7);
  runs.push_back(rows(200 * KiB));
  for (const int level : {1, 2, 3, 6}) {
    const auto encoder = make_encoder(context_, GetParam(), level);
    const auto encode_all = [&](unsigned seed) {
      std::vector<size_t> order(runs.size());
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), std::minstd_rand(seed));
      std::vector<std::string> results(runs.size());
      for (const size_t index : order) {
        const std::string elsewhere = std::string(seed, ' ') + runs[index] + random_bytes(16, seed);
        results[index] =
            encoder->encode(std::string_view(elsewhere).substr(seed, runs[index].size())).bytes();
      }
      return results;
    };
    const std::vector<std::string> expected = encode_all(1);
    auto other = std::async(std::launch::async, encode_all, 2);
    EXPECT_TRUE(encode_all(3) == expected) << "level " << level;
    EXPECT_TRUE(other.get() == expected) << "level " << level;
  }
}

TEST_P(Encode, GivesTheSameBytesWhereverItsMemoryLies) {
  std::vector<std::unique_ptr<Encoder>> encoders(8);
  for (auto& encoder : encoders) encoder = make_encoder(context_, GetParam(), {});
  for (int key = 0; key < 300; ++key) {
    std::string run;
    for (int id = key; id < 3000; id += 900)
      run += std::to_string(id) + ",k" + std::to_string(key) + "," + std::string(id % 13, 'z') + "\n";
    const std::string expected(encoders[0]->encode(run).bytes());
    for (const auto& encoder : encoders) ASSERT_TRUE(encoder->encode(run).bytes() == expected) << run;
  }
}

TEST_P(Encode, RefusesALevelThatTheCodecLacks) {
  for (const int level : {-1, 0, highest_level() + 1}) {
    try {
      make_encoder(context_, GetParam(), level);
      ADD_FAILURE() << "level " << level;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Code::usage);
    }
  }
}

// Uses the real library in ways that make a run depend on its place in the frame.
class DependentEncoder final : public Encoder {
 public:
  enum class Way { one_stream, overlapping_jobs, frame_for_each_run };

  DependentEncoder(Way way, int level) : way_(way) {
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_windowLog, 17);
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_hashLog, 15);
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_chainLog, 15);
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_nbWorkers, way == Way::overlapping_jobs ? 1 : 0);
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_overlapLog, 9);
  }

  Encoded encode(std::string_view raw) override {
    constexpr size_t frame_header_bytes = 6;
    std::string packed(ZSTD_compressBound(raw.size()), 0);
    ZSTD_inBuffer input{raw.data(), raw.size(), 0};
    ZSTD_outBuffer output{packed.data(), packed.size(), 0};
    EXPECT_EQ(ZSTD_compressStream2(stream_.get(), &output, &input, ZSTD_e_flush), 0U);
    const size_t start = starts_frame_ ? frame_header_bytes : 0;
    starts_frame_ = way_ == Way::frame_for_each_run;
    if (starts_frame_) ZSTD_CCtx_reset(stream_.get(), ZSTD_reset_session_only);
    Encoded encoded{context_.buffers().take(output.pos), output.pos - start};
    packed.copy(encoded.buffer.data(), encoded.size_bytes, start);
    return encoded;
  }

  std::unique_ptr<Envelope> envelope() const override { return sound_->envelope(); }

 private:
  Way way_;
  bool starts_frame_ = true;
  Context context_{Settings{}};
  std::unique_ptr<Encoder> sound_ = make_encoder(context_, Codec::zstd, {});
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

TEST(ZstdJoin, IsRefusedWhereARunDependsOnItsPlace) {
  using Way = DependentEncoder::Way;
  for (const Way way : {Way::one_stream, Way::overlapping_jobs, Way::frame_for_each_run}) {
    for (int level = 1; level <= 22; ++level) {
      SCOPED_TRACE(testing::Message() << "way " << static_cast<int>(way) << ", level " << level);
      // By itself a run is sound, so it is the join that fails.
      DependentEncoder alone(way, level);
      const std::string run = rows(500);
      const Encoded encoded = alone.encode(run);
      const auto envelope = alone.envelope();
      envelope->add(run, encoded);
      EXPECT_TRUE(holds(Codec::zstd, envelope->opening().append(encoded.bytes()) + envelope->closing(), run));

      DependentEncoder encoder(way, level);
      EXPECT_FALSE(zstd_runs_join(encoder));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Codecs, Encode, testing::Values(Codec::gzip, Codec::zstd),
                         [](const auto& test) { return test.param == Codec::gzip ? "gzip" : "zstd"; });

}  // namespace
}  // namespace cleave::io
