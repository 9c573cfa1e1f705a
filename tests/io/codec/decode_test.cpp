#include <gtest/gtest.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <filesystem>

#include "io/codec.h"
#include "memory_source.h"
#include "read/local_source.h"
#include "samples.h"
#include "support/random_bytes.h"

namespace cleave::io {
namespace {

using namespace std::string_literals;
using test::random_bytes;
using test::repeated;
using test::rows;
using test::Stored;
using Texts = std::vector<std::string>;

std::string gzip(const std::string& raw, gz_header* header = nullptr) {
  std::string packed(compressBound(raw.size()) + (header != nullptr ? 70'000 : 32), 0);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(raw.data()),
                  .avail_in = static_cast<uInt>(raw.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  if (header != nullptr) deflateSetHeader(&stream, header);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

std::string zstd(const std::string& raw) {
  std::string packed(ZSTD_compressBound(raw.size()), 0);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return packed.substr(0,
                       ZSTD_compress2(context.get(), packed.data(), packed.size(), raw.data(), raw.size()));
}

// One stored block, "a\n", under a window of the given size.
std::string zstd_with_window(int window_log) {
  return "\x28\xB5\x2F\xFD\0"s + static_cast<char>((window_log - 10) << 3) + "\x11\0\0a\n"s;
}

const std::string skippable_frame = "\x5E\x2A\x4D\x18\x03\0\0\0xyz"s;

std::string utf16(const std::string& ascii) {
  std::string wide = "\xFF\xFE";
  for (const char letter : ascii) wide.append({letter, '\0'});
  return wide;
}

std::string little_endian(size_t value, size_t size_bytes) {
  std::string bytes;
  for (; bytes.size() < size_bytes; value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

std::string bgzf_member(const std::string& raw) {
  std::string field = "BC\x02\0\0\0"s;
  gz_header header{.extra = reinterpret_cast<Bytef*>(field.data()), .extra_len = 6};
  std::string member = gzip(raw, &header);
  return member.replace(16, 2, little_endian(member.size() - 1, 2));
}

std::string in_frames(const std::string& raw, size_t frame_bytes, std::string (*pack)(const std::string&)) {
  std::string packed;
  for (size_t at = 0; at < raw.size(); at += frame_bytes) packed += pack(raw.substr(at, frame_bytes));
  return packed;
}

std::string bgzf(const std::string& raw) { return in_frames(raw, 60'000, bgzf_member) + bgzf_member(""); }

// Compresses a little, so that a few megabytes make many runs.
std::string noise(size_t size_bytes) {
  std::string text = random_bytes(size_bytes);
  for (char& letter : text) letter &= 0x3F;
  return text;
}

// Decodes inputs named "0", "1" and so on.
class Reading {
 public:
  Reading(Stored stored, DecodeOptions options, Settings settings = {})
      : context_(std::move(settings)), stored_(std::move(stored)), texts(stored_.inputs.size()) {
    for (size_t input = 0; input < texts.size(); ++input) entries_.push_back({std::to_string(input)});
    source =
        decode(context_, entries_, std::make_unique<test::MemorySource>(stored_, usage), std::move(options));
  }

  void make_pipe(size_t input) { entries_[input].pipe = io::make_pipe("-"); }

  // Whether the profile has this step, as an ordered one or not.
  bool has_step(std::string_view name, bool ordered) const {
    return std::ranges::any_of(context_.profile()->totals(), [&](const Profile::Total& total) {
      return total.step.text == name && total.step.ordered == ordered;
    });
  }

  // Takes extents up to the end or the first error.
  Reading& finish() {
    try {
      while (std::optional<Extent> extent = source->next()) keep(*extent);
    } catch (const Error& thrown) {
      error = thrown;
    }
    return *this;
  }

 private:
  void keep(const Extent& extent) {
    std::string& text = texts[extent.input];
    EXPECT_EQ(extent.input, inputs_ended);
    EXPECT_EQ(extent.offset, text.size() + (extent.input == 0 ? stored_.first_offset : 0));
    EXPECT_TRUE(extent.last || extent.size_bytes != 0);
    text += extent.bytes ? std::string(extent.bytes.get(), extent.size_bytes)
                         : stored_.inputs[extent.input].substr(extent.offset, extent.size_bytes);
    if (extent.stored_end) ends.emplace_back(text.size(), *extent.stored_end);
    if (extent.last) ++inputs_ended;
  }

  Context context_;
  Stored stored_;
  std::vector<Entry> entries_;

 public:
  test::Usage usage;
  std::unique_ptr<Source> source;
  Texts texts;
  std::vector<std::pair<uint64_t, uint64_t>> ends;  // decoded and stored, for each decoded extent
  size_t inputs_ended = 0;
  std::optional<Error> error;
};

// The parameter is threads_ahead.
class Decode : public testing::TestWithParam<unsigned> {
 protected:
  static DecodeOptions options(std::string encoding = "") { return {std::move(encoding), GetParam()}; }

  static Texts texts_of(Stored stored, std::string encoding = "") {
    Reading reading(std::move(stored), options(std::move(encoding)));
    if (const auto& error = reading.finish().error) ADD_FAILURE() << error->what();
    EXPECT_EQ(reading.inputs_ended, reading.texts.size());
    return reading.texts;
  }

  static Error error_of(Stored stored, std::string encoding = "") {
    return Reading(std::move(stored), options(std::move(encoding)))
        .finish()
        .error.value_or(Error(Code::internal, "", "no error"));
  }
};

TEST_P(Decode, LeavesPlainInputsUnreadAndUncopied) {
  const Texts inputs = {rows(MiB), "", "\x1F", "\x28\xB5\x2F", "\xEF\xBB\xBFid\n", rows(MiB)};
  Reading reading({.inputs = inputs, .unloaded = true}, options());
  EXPECT_TRUE(reading.finish().texts == inputs);
  EXPECT_TRUE(reading.ends.empty());
  EXPECT_EQ(reading.usage.read_bytes, 0);
}

TEST_P(Decode, TakesNoBytesInsideAFileForAMark) {
  EXPECT_EQ(texts_of({.inputs = {"ab\x1F\x8B\x08\x01", gzip("c")}, .first_offset = 2}),
            Texts({"\x1F\x8B\x08\x01", "c"}));
}

TEST_P(Decode, ReadsEveryFormHoweverItIsCutUp) {
  const std::vector<std::pair<std::string, std::string>> forms = {
      {gzip("a\n"), "a\n"},
      {gzip(""), ""},
      {gzip("a") + gzip("") + gzip("b"), "ab"},
      {"plain\n", "plain\n"},
      {zstd("a\n"), "a\n"},
      {zstd(""), ""},
      {skippable_frame + zstd("a") + skippable_frame + zstd("") + zstd("b") + skippable_frame, "ab"},
      {zstd_with_window(27), "a\n"},
      {"", ""},
      {"\xFF\xFE", ""},
      {"\xFF\xFE\xC5\0\x3D\xD8\0\xDE"s, "Å😀"},
      {"\xFE\xFF\0\xC5\xFE\xFF"s, "Å\xEF\xBB\xBF"},
      {"\xFF\xFE\0\0\xC5\0\0\0"s, "Å"},
      {"\0\0\xFE\xFF\0\0\0\xC5"s, "Å"},
      {gzip("\xFF") + gzip("\xFEx\0"s), "x"},
      {zstd(utf16("a\n")), "a\n"}};
  Texts inputs;
  Texts expected;
  for (const auto& [stored, text] : forms) {
    inputs.push_back(stored);
    expected.push_back(text);
  }
  for (const size_t extent_bytes : {1, 2, 3, 5, 1000}) {
    EXPECT_EQ(texts_of({.inputs = inputs, .extent_bytes = extent_bytes, .unloaded = true}), expected);
    EXPECT_EQ(texts_of({.inputs = inputs, .extent_bytes = extent_bytes, .ends_empty = true}), expected);
  }
}

// Decoders are fed 64 KiB at a time. Padding moves that edge over every byte of what follows.
TEST_P(Decode, ReadsHeadersAndTrailersAcrossTheEdgeOfAnOffer) {
  std::string padding(64 * KiB, 'x');
  std::string name = "orders.csv";
  const auto bytes = [](std::string& text) { return reinterpret_cast<Bytef*>(text.data()); };
  gz_header all_fields{
      .extra = bytes(name), .extra_len = 4, .name = bytes(name), .comment = bytes(name), .hcrc = 1};
  const std::string members = gzip("b", &all_fields) + gzip("c");
  const std::string frames = zstd("ab") + skippable_frame + zstd("c");
  for (unsigned size = 64 * KiB - 110; size < 64 * KiB - 5; ++size) {
    gz_header padded{.extra = bytes(padding), .extra_len = size};
    const std::string skipped =
        "\x50\x2A\x4D\x18"s + static_cast<char>(size) + "\xFF\0\0"s + padding.substr(0, size);
    ASSERT_EQ(texts_of({{gzip("a", &padded) + members, skipped + frames}}), Texts(2, "abc")) << size;
  }
}

TEST_P(Decode, KeepsTheOrderOfManyInputsLargeAndSmall) {
  const Texts texts = {rows(3 * MiB), random_bytes(300'000, 2), rows(5000), "a\n"};
  std::vector<Texts> forms;
  for (const std::string& text : texts) forms.push_back({text, gzip(text), zstd(text)});
  for (const size_t ascii : {0, 2, 3}) forms[ascii].push_back(gzip(utf16(texts[ascii])));
  std::minstd_rand random(GetParam() + 1);
  Stored stored{.unloaded = true};
  Texts expected;
  for (size_t input = 0; input < 1500; ++input) {
    const size_t kind = input % 150 < 2 ? random() % 2 : 2 + random() % 2;
    stored.inputs.push_back(forms[kind][random() % forms[kind].size()]);
    expected.push_back(texts[kind]);
  }
  EXPECT_TRUE(texts_of(stored) == expected);
}

TEST_P(Decode, GivesTheSameExtentsHoweverTheBytesArrive) {
  const std::string text = rows(MiB);
  const Texts inputs = {gzip(text), zstd(text), utf16(text), gzip(utf16(text)), utf16(rows(128 * KiB - 1))};
  const auto expected = Reading({inputs}, {}).finish().ends;
  for (const Stored& stored :
       {Stored{inputs, 777, true}, Stored{inputs, 64 * KiB, false, true}, Stored{inputs, 9 * MiB}}) {
    EXPECT_EQ(Reading(stored, options()).finish().ends, expected);
  }
}

TEST_P(Decode, KnowsHowMuchOfTheStoredInputEachExtentUsed) {
  const std::string text = noise(2 * MiB);
  for (const std::string& stored :
       {gzip(text), zstd(text), utf16(text), zstd(utf16(text)), bgzf(text), bgzf(utf16(text))}) {
    Reading reading({{stored}}, options());
    ASSERT_GE(reading.finish().ends.size(), 8);
    for (const auto& [decoded_end, stored_end] : reading.ends) {
      EXPECT_NEAR(1.0 * stored_end / stored.size(), 1.0 * decoded_end / text.size(), 0.005);
    }
    EXPECT_EQ(reading.ends.back().second, stored.size());
  }
}

TEST_P(Decode, RefusesAStreamThatIsCutOffAnywhere) {
  for (const std::string& whole : {gzip(rows(300)), zstd(rows(300)), skippable_frame}) {
    for (size_t size = 4; size < whole.size(); ++size) {
      EXPECT_EQ(error_of({{whole.substr(0, size)}}).code(), Code::bad_data) << size;
      EXPECT_EQ(error_of({{whole + whole.substr(0, size - 3)}}).code(), Code::bad_data) << size;
    }
  }
}

TEST_P(Decode, RefusesGarbageAfterAStream) {
  for (const std::string& whole : {gzip("a\n"), zstd("a\n")}) {
    for (const std::string& garbage :
         {"\n"s, "more,rows\nhere,too\n"s, "\0\0x"s, std::string(MiB, '\0') + whole}) {
      EXPECT_EQ(error_of({{whole + garbage}}).code(), Code::bad_data);
    }
  }
  EXPECT_EQ(error_of({{zstd("a\n") + std::string(512, '\0')}}).code(), Code::bad_data);
}

TEST_P(Decode, AcceptsZerosAfterAGzipStream) {
  for (const size_t zeros : {size_t{1}, size_t{7}, size_t{512}, MiB}) {
    Reading reading({{gzip("a\n") + gzip("b\n") + std::string(zeros, '\0'), gzip("c\n")}}, options());
    EXPECT_FALSE(reading.finish().error) << zeros;
    EXPECT_EQ(reading.texts, Texts({"a\nb\n", "c\n"}));
  }
}

TEST_P(Decode, NeverPassesOffADamagedStreamAsWhole) {
  const std::string text = rows(2000);
  for (const std::string& whole : {gzip(text), zstd(text)}) {
    for (size_t position = 4; position < whole.size(); ++position) {
      std::string damaged = whole;
      damaged[position] ^= static_cast<char>(1 << position % 8);
      Reading reading({{damaged}}, options());
      EXPECT_TRUE(reading.finish().error || reading.texts[0] == text) << position;
    }
  }
}

TEST_P(Decode, NamesTheLimitOnAZstdWindow) {
  EXPECT_EQ(error_of({{zstd_with_window(28)}}).code(), Code::limit);
}

TEST_P(Decode, ThrowsEachErrorInItsTurn) {
  const std::string good = gzip(rows(MiB));
  const Texts inputs = {good, good, good.substr(0, 5000), "\x1F\x8B", good};
  for (const size_t unreadable : {1, 2, 3}) {
    Reading reading({.inputs = inputs, .failing_input = unreadable}, options());
    const Error error = reading.finish().error.value_or(Error(Code::internal, "", "no error"));
    EXPECT_EQ(reading.inputs_ended, std::min<size_t>(unreadable, 2));
    EXPECT_EQ(error.path(), std::to_string(reading.inputs_ended));
    EXPECT_EQ(error.code(), unreadable == 3 ? Code::bad_data : Code::io);
  }
}

TEST_P(Decode, NoticesAFileThatChanged) {
  EXPECT_EQ(error_of({.inputs = {gzip(random_bytes(200'000))}, .unloaded = true, .changed = true}).code(),
            Code::changed);
}

TEST_P(Decode, SkipsWhatIsLeftOfAnInputErrorsIncluded) {
  const std::string text = rows(MiB);
  const Texts forms = {gzip(text) + "garbage", text, zstd(text), gzip("1"),
                       zstd(utf16(text)),      "1",  utf16(text)};
  Stored stored{.unloaded = true};
  for (size_t input = 0; input < 49; ++input) stored.inputs.push_back(forms[(input * (1 + input / 7)) % 7]);
  Reading reading(stored, options());
  for (size_t input = 0; input < stored.inputs.size(); ++input) {
    const Extent first = reading.source->next().value_or(Extent{.input = SIZE_MAX});
    ASSERT_EQ(first.input, input);
    const std::string_view start(first.bytes.get(), first.size_bytes);
    EXPECT_TRUE(first.last ? start == "1" : text.starts_with(start));
    reading.source->skip_input();
  }
  EXPECT_FALSE(reading.source->next());
}

TEST_P(Decode, MeetsABombAnExtentAtATime) {
  Reading reading({{repeated(zstd(std::string(8 * MiB, 'x')), 100'000)}}, options());
  for (int count = 0; count < 100; ++count) {
    const uint64_t size_bytes = reading.source->next().value_or(Extent{}).size_bytes;
    EXPECT_TRUE(size_bytes >= 128 * KiB && size_bytes <= 256 * KiB) << size_bytes;
  }
  EXPECT_LT(reading.usage.loaded_bytes, 4 * MiB);
}

TEST_P(Decode, ConvertsFromANamedEncoding) {
  EXPECT_EQ(texts_of({{"\x95\x5C\n", gzip("\x95\x5C")}}, "cp932"), Texts({"表\n", "表"}));
  EXPECT_EQ(texts_of({{utf16("a"), "b\0"s}}, "UTF-16LE"), Texts({"a", "b"}));
  EXPECT_EQ(texts_of({{"\xE0"}}, "cp1255"), Texts({"א"}));  // held back until the end
  EXPECT_TRUE(texts_of({{std::string(500'000, '\x80')}}, "cp1252")[0] == repeated("€", 500'000));
}

TEST_P(Decode, JoinsACharacterAcrossTheEdgeOfAnOffer) {
  EXPECT_TRUE(texts_of({{"\xFF\xFE" + repeated("\x3D\xD8\0\xDE"s, 100'000)}})[0] == repeated("😀", 100'000));
}

TEST_P(Decode, GivesThePositionOfBadText) {
  const std::string good = utf16(rows(32 * KiB - 2));
  for (const std::string& bad : {"x"s, "\x3D\xD8"s, "\x3D\xD8x\0"s, "\0\xDEx\0"s}) {
    const Error error = error_of({{"plain", gzip(good + bad)}});
    EXPECT_EQ(error.code(), Code::bad_data);
    EXPECT_EQ(error.path(), "1");
    EXPECT_EQ(error.position().byte, good.size());
  }
}

TEST_P(Decode, GivesTheSameExtentsOfManyFramesHoweverTheBytesArrive) {
  const std::string text = noise(2 * MiB) + std::string(300'000, 'x');
  const Texts inputs = {
      bgzf(text),
      in_frames(text, 200, zstd),
      gzip("small"),
      in_frames(text, 700'000, [](const std::string& raw) { return skippable_frame + zstd(raw); }),
      bgzf(text) + gzip("tail") + std::string(MiB, '\0'),
      bgzf(utf16(text))};
  Reading alone({inputs}, {});
  ASSERT_TRUE(alone.finish().texts == Texts({text, text, "small", text, text + "tail", text}));
  for (const Stored& stored :
       {Stored{inputs, 777, true}, Stored{inputs, 64 * KiB, false, true}, Stored{inputs, 9 * MiB}}) {
    for (const uint64_t memory_bytes : {MiB, 40 * MiB, 4096 * MiB}) {
      Reading reading(stored, options(), {.memory = MemoryBudget(memory_bytes)});
      EXPECT_EQ(reading.finish().ends, alone.ends);
      EXPECT_TRUE(reading.texts == alone.texts);
    }
  }
}

// The first member claims to end inside the second, whose stored block holds what looks like more members.
TEST_P(Decode, IsNotMisledByABgzfSizeThatLies) {
  const std::string decoys = repeated(bgzf_member("not a row\n"), 500);
  const std::string size = little_endian(decoys.size(), 2) + little_endian(~decoys.size(), 2);
  const std::string before_decoys = "\x1F\x8B\x08\0\0\0\0\0\0\x03\x01"s + size;
  const std::string packed = gzip(decoys);
  const std::string second = before_decoys + decoys + packed.substr(packed.size() - 8);
  std::string first = bgzf_member("a\n");
  first.replace(16, 2, little_endian(first.size() + before_decoys.size() - 1, 2));
  // Puts the end of the first run among the decoys.
  const std::string lead = random_bytes(250'000);
  const std::string tail = noise(MiB);
  EXPECT_TRUE(texts_of({{bgzf(lead) + first + second + bgzf(tail), gzip("b\n")}}) ==
              Texts({lead + "a\n" + decoys + tail, "b\n"}));
}

TEST_P(Decode, ReportsDamageInALaterRunAfterAllThatCameBefore) {
  const std::string text = noise(2 * MiB);
  const std::string members = bgzf(text);
  const std::string frames = in_frames(text, 100'000, zstd);
  const auto flipped = [](std::string bytes, size_t from_end) {
    bytes[bytes.size() - from_end] ^= 1;
    return bytes;
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {members + flipped(bgzf_member("a"), 8) + members, "the gzip stream does not match its checksum"},
      {members + bgzf_member("a").substr(0, 20), "the gzip stream is cut off"},
      {members + "more,rows\n" + members, "there is garbage after the gzip stream"},
      {members + '\0' + members, "there is garbage after the gzip stream"},
      {flipped(frames, 1) + frames, "the zstd stream does not match its checksum"},
      {frames + "\x50\x2A\x4D\x18\xFF\xFF\xFF\xFF" + frames, "the zstd stream is cut off"},
      {frames + "more,rows\n" + frames, "there is garbage after the zstd stream"}};
  for (const auto& [stored, cause] : cases) {
    Reading reading({{stored}}, options());
    EXPECT_EQ(reading.finish().error.value_or(Error(Code::internal, "", "no error")).cause(), cause);
    EXPECT_TRUE(text.starts_with(reading.texts[0])) << cause;
    EXPECT_GE(reading.texts[0].size(), text.size() - 256 * KiB) << cause;
  }
}

TEST_P(Decode, SkipsAnInputOfManyRuns) {
  const std::string text = noise(2 * MiB);
  Reading reading({{bgzf(text) + "garbage", bgzf(utf16(text)), in_frames(text, 100'000, zstd)}}, options());
  for (; reading.inputs_ended < 2; ++reading.inputs_ended) {
    for (int count = 0; count < 3; ++count)
      ASSERT_EQ(reading.source->next().value_or(Extent{.input = 9}).input, reading.inputs_ended);
    reading.source->skip_input();
  }
  EXPECT_TRUE(reading.finish().texts[2] == text);
}

// Text is cut every mebibyte.
TEST_P(Decode, KeepsPairsBomsAndPositionsAtTheEdgeOfARun) {
  for (size_t letters = MiB / 2 - 4; letters <= MiB / 2; ++letters) {
    const std::string text(letters, 'a');
    const std::string good = utf16(text) + "\x3D\xD8\0\xDE\xFF\xFE"s;
    EXPECT_TRUE(texts_of({{good}})[0] == text + "😀\xEF\xBB\xBF") << letters;
    EXPECT_EQ(error_of({{good + "\0\xDEx\0"s}}).position().byte, good.size());
    EXPECT_EQ(error_of({{utf16(text) + "\x3D\xD8\x3D\xD8x\0"s}}).position().byte, 2 + 2 * letters);
  }
}

TEST(DecodeAhead, CountsOnlyAStreamWithOneDecoderAsOrdered) {
  const std::string text = noise(2 * MiB);
  const std::vector<std::pair<std::string, bool>> cases = {{gzip(text), true},
                                                           {zstd(text), true},
                                                           {bgzf(text), false},
                                                           {in_frames(text, 300'000, zstd), false},
                                                           {utf16(text), false}};
  for (const auto& [stored, ordered] : cases) {
    Reading reading({{stored}, 9 * MiB}, {.threads_ahead = 2, .is_only_input = true}, {.profile = true});
    EXPECT_EQ(reading.finish().has_step("decode one stream", true), ordered);
    EXPECT_EQ(reading.has_step("decode", false), !ordered);
  }
}

TEST(DecodeAhead, ReadsLessFarAheadInLessMemory) {
  const Stored stored{{repeated(bgzf(noise(MiB)), 20)}};
  const auto loaded_bytes = [&](uint64_t memory_bytes) {
    Reading reading(stored, {.threads_ahead = 16}, {.threads = 16, .memory = MemoryBudget(memory_bytes)});
    EXPECT_TRUE(reading.source->next());
    return reading.usage.loaded_bytes;
  };
  EXPECT_LT(loaded_bytes(32 * MiB), 2 * MiB);
  EXPECT_GT(loaded_bytes(4096 * MiB), 8 * MiB);
}

INSTANTIATE_TEST_SUITE_P(ThreadsAhead, Decode, testing::Values(0, 3), testing::PrintToStringParamName());

TEST(DecodeAhead, RefusesAnUnknownEncodingAtOnce) {
  try {
    const Reading reading({}, {.encoding = "klingon"});
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Code::usage);
  }
}

TEST(DecodeAhead, WithoutThreadsReadsOnlyWhatTheFirstExtentNeeds) {
  Reading reading({.inputs = Texts(2, gzip(random_bytes(MiB))), .extent_bytes = 4 * KiB}, {});
  ASSERT_TRUE(reading.source->next());
  EXPECT_LE(reading.usage.loaded_bytes, 256 * KiB);
}

TEST(DecodeAhead, OpensAFewLaterInputs) {
  Reading reading({.inputs = Texts(30, gzip(random_bytes(300'000))), .unloaded = true}, {.threads_ahead = 2});
  ASSERT_TRUE(reading.source->next());
  EXPECT_EQ(reading.usage.inputs_begun, 3);
}

TEST(DecodeAhead, DoesNotWaitForAPipeWhileAnEarlierInputIsUnread) {
  Reading reading({{gzip("a\n"), gzip(random_bytes(MiB))}}, {.threads_ahead = 2});
  reading.make_pipe(1);
  ASSERT_TRUE(reading.source->next());
  EXPECT_EQ(reading.usage.inputs_begun, 1);
  reading.inputs_ended = 1;
  EXPECT_TRUE(reading.finish().texts[1] == random_bytes(MiB));
}

TEST(DecodeAhead, HandsOnAShortLineWithoutWaitingForMore) {
  Reading reading({.inputs = {"a\nb\n"}, .extent_bytes = 2}, {.threads_ahead = 2});
  ASSERT_TRUE(reading.source->next());
  EXPECT_EQ(reading.usage.loaded_bytes, 2);
}

TEST(DecodeAhead, StartsNoThreadForPlainInputsOrOneSmallOne) {
  const auto count_threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = count_threads();
  Reading reading({{rows(MiB), gzip(utf16("a\n")), rows(MiB), rows(MiB)}}, {.threads_ahead = 4});
  EXPECT_EQ(reading.finish().inputs_ended, 4);
  EXPECT_LE(count_threads(), before);
}

}  // namespace
}  // namespace cleave::io
