// The parts of the stores that need no server. tests/stores/ has the rest.
#include <gtest/gtest.h>

#include "store/address.h"
#include "store/azure/account.h"
#include "store/azure/signatures.h"
#include "store/http/digest.h"
#include "store/s3/profile.h"
#include "store/s3/s3_bucket.h"

namespace cleave::io::store {
namespace {

constexpr std::time_t may_24_2013 = 1369353600;

TEST(Address, GivesALiteralKeyAndKeepsTheSasOutOfTheUrl) {
  const struct {
    const char *given, *url, *bucket, *key, *sas;
  } cases[] = {
      {"s3://b", "s3://b", "b", "", ""},
      {"S3://b/a b+%41/é?.csv", "s3://b/a b+%41/é?.csv", "b", "a b+%41/é?.csv", ""},
      {"s3://b//a/../c/", "s3://b//a/../c/", "b", "/a/../c/", ""},
      {"az://c/a&sig=x?sv=1&sig=S", "az://c/a&sig=x", "c", "a&sig=x", "sv=1&sig=S"},
      {"az://$web/a?.csv?sv=1&sig=S", "az://$web/a?.csv", "$web", "a?.csv", "sv=1&sig=S"},
      {"abfss://c@acc.dfs.core.windows.net/d/*.csv", "abfss://c@acc.dfs.core.windows.net/d/*.csv", "c",
       "d/*.csv", ""},
      {"wasbs://c@acc.blob.core.windows.net?sig=S", "wasbs://c@acc.blob.core.windows.net", "c", "", "sig=S"},
      {"https://acc.blob.core.windows.net/c/a%20b+%2541?sig=S%3D&sp=r",
       "wasbs://c@acc.blob.core.windows.net/a b+%41", "c", "a b+%41", "sig=S%3D&sp=r"},
      {"https://acc.dfs.core.chinacloudapi.cn/c", "abfss://c@acc.dfs.core.chinacloudapi.cn", "c", "", ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.given);
    const Address address = parse_address(each.given);
    EXPECT_EQ(address.url(), each.url);
    EXPECT_EQ(address.bucket, each.bucket);
    EXPECT_EQ(address.key, each.key);
    EXPECT_EQ(address.sas, each.sas);
    EXPECT_EQ(parse_address(address.url()).key, each.key);
  }
}

TEST(Address, RefusesWhatItCannotPlaceWithoutRepeatingIt) {
  for (const char* url :
       {"s3://", "s3:///SECRET", "s3://id:SECRET@b/k", "s3://../SECRET", "gs://b/k?SECRET",
        "s3://b/k?X-Amz-Signature=SECRET", "https://example.test/c/k?sig=SECRET",
        "https://a.blob.core.windows.net.example.test/c?sig=SECRET", "abfss://c/k?sig=SECRET",
        "https://a.blob.core.windows.net/?sig=SECRET", "az://c?se=SECRET"}) {
    try {
      parse_address(url);
      ADD_FAILURE() << url;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Code::usage);
      EXPECT_EQ(std::string_view(error.what()).find("SECRET"), std::string_view::npos) << error.what();
    }
  }
}

// Two of the worked examples in the S3 API reference.
TEST(AwsSignature, MatchesThePublishedExamples) {
  const AwsKeys keys{"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
  const auto signature = [&](Request request) {
    sign_for_aws(request, keys, {"us-east-1", "s3", may_24_2013}, hex(sha256("")));
    return request.headers["authorization"].substr(request.headers["authorization"].rfind('=') + 1);
  };
  EXPECT_EQ(signature({.url = Url::parse("examplebucket.s3.amazonaws.com/test.txt"),
                       .headers = {{"range", "bytes=0-9"}}}),
            "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
  EXPECT_EQ(signature({.url = Url::parse("examplebucket.s3.amazonaws.com"),
                       .query = {{"prefix", "J"}, {"max-keys", "2"}}}),
            "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

TEST(S3Url, PutsTheBucketInTheHostOnlyWhereThatWorks) {
  const auto text = [](const Url& url) { return url.origin + url.path; };
  const Url custom = Url::parse("http://store.test:9000/base");
  EXPECT_EQ(text(s3_url("b", "eu-west-1", {}, "")), "https://b.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(text(s3_url("b.c", "cn-north-1", {}, "")), "https://s3.cn-north-1.amazonaws.com.cn/b.c");
  EXPECT_EQ(text(s3_url("b", "us-east-1", {}, "path")), "https://s3.us-east-1.amazonaws.com/b");
  EXPECT_EQ(text(s3_url("b", "us-east-1", custom, "")), "http://store.test:9000/base/b");
  EXPECT_EQ(text(s3_url("b", "us-east-1", custom, "virtual")), "http://b.store.test:9000/base");
}

TEST(Digest, GivesTheKnownValuesHoweverTheBodyIsHeld) {
  EXPECT_EQ(hex(crc32c(Body("123456789"))), "e3069283");
  EXPECT_EQ(hex(md5(Body("abc"))), "900150983cd24fb0d6963f7d28e17f72");
  const std::string bytes(300'001, 'x');
  const Body in_runs(bytes.size(), [](size_t, std::span<char> into) { std::ranges::fill(into, 'x'); });
  EXPECT_EQ(crc32c(in_runs), crc32c(Body(bytes)));
  EXPECT_EQ(md5(in_runs), md5(Body(bytes)));
  for (const std::string text : {"", "a", "ab", "abc"}) EXPECT_EQ(from_base64(base64(text)), text);
  EXPECT_EQ(from_base64("not base64!"), std::nullopt);
}

TEST(Spelling, ReadsEveryFormOfTime) {
  for (const char* text : {"2013-05-24T00:00:00Z", "2013-05-24T00:00:00.999Z", "2013-05-24T02:30:00+02:30",
                           "2013-05-23T19:00:00.5-0500", "Fri, 24 May 2013 00:00:00 GMT"}) {
    EXPECT_EQ(parse_time(text), may_24_2013) << text;
  }
  EXPECT_EQ(parse_time("Fri, 24 Mai 2013 00:00:00 GMT"), std::nullopt);
  EXPECT_EQ(http_date(may_24_2013), "Fri, 24 May 2013 00:00:00 GMT");
}

TEST(Spelling, EscapesEveryByteAndGetsItBack) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(percent_decode(url_encode(bytes)), bytes);
  EXPECT_EQ(url_encode_path("a b/+%~é"), "a%20b/%2B%25~%C3%A9");
  EXPECT_EQ(percent_decode("100% %zz %4"), "100% %zz %4");
}

TEST(AwsProfile, ReadsSectionsCommentsAndNestedSettings) {
  const IniSections sections = parse_ini(
      "# a = b\r\n[profile x] ; note\r\nRegion = r\r\ns3 =\r\n  addressing_style = path\r\nkey=a=b\n");
  const Fields expected = {{"region", "r"}, {"s3", ""}, {"s3.addressing_style", "path"}, {"key", "a=b"}};
  EXPECT_EQ(sections, (IniSections{{"profile x", expected}}));
}

TEST(ConnectionString, GivesTheHostOfItsOwnCloud) {
  const std::pair<const char*, const char*> cases[] = {
      {"AccountName=a", "a.blob.core.windows.net"},
      {"AccountName=a;EndpointSuffix=core.chinacloudapi.cn", "a.blob.core.chinacloudapi.cn"},
      {"BlobEndpoint=https://a.blob.core.usgovcloudapi.net:443/", "a.blob.core.usgovcloudapi.net"},
      {"AccountName=a;BlobEndpoint=https://files.example.test", ""},
  };
  for (const auto& [text, host] : cases) EXPECT_EQ(parse_connection_string(text).blob_host, host);
}

TEST(ConnectionString, NamesTheAccountAndItsEndpoint) {
  const struct {
    const char *text, *name, *endpoint, *key, *sas;
  } cases[] = {
      {"AccountName=a;AccountKey=aw==;", "a", "https://a.blob.core.windows.net", "k", ""},
      {"accountname=a; EndpointSuffix=core.usgovcloudapi.net", "a", "https://a.blob.core.usgovcloudapi.net",
       "", ""},
      {"BlobEndpoint=https://a.blob.core.windows.net/;SharedAccessSignature=?sig=S", "a",
       "https://a.blob.core.windows.net", "", "sig=S"},
      {"BlobEndpoint=http://127.0.0.1:1/a", "a", "http://127.0.0.1:1/a", "", ""},
  };
  for (const auto& each : cases) {
    const Account account = parse_connection_string(each.text);
    EXPECT_EQ(account.name, each.name);
    EXPECT_EQ(account.endpoint.origin + account.endpoint.path, each.endpoint);
    EXPECT_EQ(account.key, each.key);
    EXPECT_EQ(account.sas, each.sas);
  }
  EXPECT_EQ(parse_connection_string("UseDevelopmentStorage=true").key.size(), 64);
  EXPECT_THROW(parse_connection_string("AccountKey=aw=="), Error);
}

TEST(Signatures, ServeTheNearestPlaceAboveAKey) {
  Signatures signatures;
  signatures.add("in/a.csv", "file");
  signatures.add("in/", "folder");
  signatures.add("lake/20*/x.csv", "pattern");
  EXPECT_EQ(signatures.covering("in/a.csv"), "file");
  EXPECT_EQ(signatures.covering("in/a.csv_00000"), "folder");
  EXPECT_EQ(signatures.covering("lake/2026/x.csv"), "pattern");
  EXPECT_EQ(signatures.covering("inside/a.csv"), "");
}

TEST(Renewed, FetchesOnceForAllTheRequestsThatWereRefused) {
  int fetches = 0;
  Renewed<AwsKeys> keys([&] {
    if (++fetches == 3) throw Error(Code::io, "", "away");
    return AwsKeys{std::to_string(fetches)};
  });
  EXPECT_EQ(keys.get()->id, "1");
  const Moment signed_at = std::chrono::steady_clock::now();
  for (int refusals = 0; refusals < 3; ++refusals) {
    keys.distrust(signed_at);
    EXPECT_EQ(keys.get()->id, "2");
  }
  keys.distrust(std::chrono::steady_clock::now());
  EXPECT_EQ(keys.get()->id, "2") << "keys that are still valid outlast a failure of their source";
  EXPECT_EQ(fetches, 3);
}

TEST(Renewed, NeverTurnsAnonymousBecauseItsSourceIsSilent) {
  AwsKeys answer{.id = "first"};
  Renewed<AwsKeys> keys([&] { return answer; });
  const auto id_after = [&](const AwsKeys& next_answer) {
    answer = next_answer;
    keys.distrust(std::chrono::steady_clock::now());
    return keys.get()->id;
  };
  EXPECT_EQ(keys.get()->id, "first");
  EXPECT_EQ(id_after({}), "first");
  EXPECT_EQ(id_after({.id = "run out", .expires = may_24_2013}), "run out");
  EXPECT_THROW(id_after({}), Error);
  EXPECT_EQ(id_after({.id = "back"}), "back");
}

}  // namespace
}  // namespace cleave::io::store
