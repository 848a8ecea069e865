#include <gmock/gmock.h>
#include <openssl/ssl.h>

#include "tests/support/connections.h"

namespace duet {
namespace {

// How many records a connection has received under each of its peer's keys, as OpenSSL sees them.
class RecordCounts {
 public:
  explicit RecordCounts(const Connection& connection) {
    SSL* ssl = const_cast<SSL*>(connection.ssl());
    SSL_set_msg_callback_arg(ssl, &by_key);
    SSL_set_msg_callback(ssl, [](int sent, int, int type, const void* message, std::size_t, SSL*, void* counts) {
      auto& so_far = *static_cast<std::vector<std::uint64_t>*>(counts);
      if (sent != 0) return;
      const std::uint8_t first = *static_cast<const std::uint8_t*>(message);
      if (type == SSL3_RT_INNER_CONTENT_TYPE && first == SSL3_RT_APPLICATION_DATA) ++so_far.back();
      if (type == SSL3_RT_HANDSHAKE && first == SSL3_MT_KEY_UPDATE) so_far.push_back(0);
    });
    // From 3.2 on, OpenSSL reports only records under keys that came after the callback.
    SSL_key_update(ssl, SSL_KEY_UPDATE_NOT_REQUESTED);
  }

  std::vector<std::uint64_t> by_key = {0};
};

// Lanes, the control connection and the API's port all write through a Connection.
TEST(TlsKeys, ChangeWithinTheLimitInBothDirectionsAndLoseNoByte) {
  static_assert(kRecordsPerKey < 23'726'566, "2^24.5, from RFC 8446");
  const TlsContext tls(Identity::Generate());
  const auto ends = ConnectedPair(tls);
  std::array<RecordCounts, 2> counts = {RecordCounts(*ends[0]), RecordCounts(*ends[1])};
  const Digest exporter = ends[0]->Exporter();

  // A record for each byte, and then one write of five records that straddles the limit.
  constexpr std::size_t kSingles = kRecordsPerKey - 2;
  constexpr std::size_t kSize = kSingles + 5 * SSL3_RT_MAX_PLAIN_LENGTH;
  const std::array data = {SeededBlocks(kSize, 0), SeededBlocks(kSize, 1)};
  std::array<std::string, 2> received;
  for (const std::size_t side : {0, 1}) {
    const Bytes bytes = AsBytes(data.at(side)).first(kSize);
    for (std::size_t at = 0; at < kSingles; ++at) ends.at(side)->Write(bytes.subspan(at, 1));
    ends.at(side)->Write(bytes.subspan(kSingles));
  }
  std::vector<std::uint8_t> buffer(kSize);
  ASSERT_TRUE(Eventually([&] {
    for (const std::size_t side : {0, 1}) {
      ends.at(1 - side)->Flush();
      received.at(side) += AsText(Bytes(buffer).first(ends.at(side)->Read(buffer)));
    }
    return received[0].size() == kSize && received[1].size() == kSize;
  }));
  for (const std::size_t side : {0, 1}) {
    EXPECT_TRUE(received.at(side) == AsText(AsBytes(data.at(1 - side)).first(kSize)));
    EXPECT_THAT(counts.at(side).by_key, testing::ElementsAre(0, kRecordsPerKey, 3));
    EXPECT_EQ(ends.at(side)->Exporter(), exporter);
  }
}

}  // namespace
}  // namespace duet
