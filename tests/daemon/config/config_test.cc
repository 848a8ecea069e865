#include "daemon/config/config.h"

#include "tests/support/errors.h"

namespace duet {
namespace {

std::string Pin(char digit) { return "sha256:" + std::string(64, digit); }

TEST(Config, ReadsEveryKeyAndStartsPathsAtItsFolder) {
  const Config config = ParseConfig(fmt::format(R"(
name: alice
state_dir: /var/lib/duet
identity: keys/../id.key
storage_key: /etc/duet/storage.key
log: {{level: debug, format: json}}
api: {{socket: run/duet.sock, mode: 0600, group: staff, listen: "[::1]:7452", certificate: c.pem, key: k.pem,
  client_ca: /ca.pem, clients: {{app: {{role: submit, certificate_name: app.example, peers: bob}}, ops: {{role: admin}}}}}}
link: {{listen: "[::1]:7451", lanes: 8, peer_timeout: 3s, stall_timeout: 2m, resume_timeout: 4s}}
metrics: {{listen: "localhost:9451"}}
limits: {{memory: 1GiB, waiting_jobs: 5, waiting_inputs: 1MB, program_storage: 2MB, free_disk: 3MB,
  offer_inputs: 4MB, indexes: 6MB, uploads: 5MB, job_retention: 2d, shutdown_grace: 1s}}
peers:
  bob:
    {{address: "b.example:1", fingerprint: [{}, {}], min_security: covert,
      network: {{round_trip: 80ms, bandwidth: 50Mbit}}, pool_disk: 4MB, refill_bandwidth: 2Mbit, max_key_age: 1d,
      mascot_tau: 4, ot: softspoken, checked_ot: false, programs: [{}],
      pools: {{bit-triples: {{low: 16000000, high: 64M}}, ot-send: {{high: 10}}}}}}
)",
                                                Pin('A'), Pin('b'), std::string(64, 'C')),
                                    "/nowhere/duet.yaml");
  EXPECT_EQ(config.state_dir, "/var/lib/duet");
  EXPECT_EQ(config.identity, "/nowhere/id.key");
  EXPECT_EQ(config.log_level, "debug");
  EXPECT_EQ(config.log_format, "json");
  EXPECT_THAT(config.api, testing::FieldsAre("/nowhere/run/duet.sock", 0600, "staff", Address{"::1", 7452},
                                             "/nowhere/c.pem", "/nowhere/k.pem", "/ca.pem", testing::SizeIs(2)));
  EXPECT_THAT(config.api.clients.at("app"),
              testing::FieldsAre("app", Role::kSubmit, "app.example", std::set<std::string>{"bob"}));
  EXPECT_THAT(config.api.clients.at("ops"), testing::FieldsAre("ops", Role::kAdmin, "ops", std::nullopt));
  EXPECT_EQ(config.link.listen->ToString(), "[::1]:7451");
  EXPECT_EQ(config.metrics_listen->ToString(), "localhost:9451");
  EXPECT_THAT(config.link,
              testing::FieldsAre(testing::_, 8, Milliseconds(3000), Milliseconds(120'000), Milliseconds(4000)));
  EXPECT_THAT(config.limits, testing::FieldsAre(kGiB, 5, 1'000'000, 4'000'000, 6'000'000, 5'000'000, 2'000'000,
                                                3'000'000, std::chrono::days(2), Milliseconds(1000)));
  EXPECT_EQ(config.storage_key, "/etc/duet/storage.key");
  const PeerConfig& bob = config.peers.at("bob");
  const GeneratorPreferences generators{.tau = 4, .ot = OtSource::kSoftSpoken};
  EXPECT_THAT(bob, testing::FieldsAre("bob", Address{"b.example", 1}, testing::ElementsAre(Pin('a'), Pin('b')),
                                      Security::kCovert, testing::FieldsAre(80, 50'000'000, generators, OtChecks::kOff),
                                      testing::FieldsAre(testing::_, generators, false, 50'000'000, 4'000'000,
                                                         2'000'000, std::chrono::days(1)),
                                      std::set{std::string(64, 'c')}));
  EXPECT_THAT(bob.pools.marks[Kind::kBitTriples].value(), testing::FieldsAre(16'000'000, 64'000'000));
  EXPECT_THAT(bob.pools.marks[Kind::kOtSend].value(), testing::FieldsAre(5, 10));
  EXPECT_FALSE(bob.pools.marks[Kind::kOtReceive].has_value());
}

TEST(Config, NamesTheLineAndTheCauseOfAnError) {
  const std::string peer = "name: a\npeers:\n  bob:\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "key 'name' is missing"},
      {"- a", "line 1: the file must hold"},
      {"name: a\nlink: [", "not valid YAML"},
      {std::string(100'000, '['), "line 1: this is nested deeper than the limit of 32"},
      {"name: a\nstate-dri: x", "line 2: unknown key 'state-dri'; the nearest known key is 'state_dir'"},
      {"name: a\nlink:\n  lane: 3", "line 3: unknown key 'link.lane'; the nearest known key is 'lanes'"},
      {"name: a\n\nname: b", "line 3: key 'name' is repeated from line 1"},
      {"name: a\nlink:\n\tlanes: 3", "not tabs"},
      {"name:\u00a0a\nstate_dir: b", "line 1 has a non-breaking space"},
      {"name: a\nlink: 5", "line 2: link must hold"},
      {"name: a\nlink:\n  lanes: 1", "line 3: link.lanes: '1' is not a whole number from 2 to 64"},
      {"name: a\nlink:\n  listen: 7451", "link.listen: '7451' is not an address"},
      {"name: a\nlink:\n  listen: host:70000", "is not an address"},
      {"name: a\nlink:\n  peer_timeout: 1s", "at least 2s"},
      {"name: a\napi:\n  mode: 0999", "octal"},
      {"name: a\napi:\n  socket: " + std::string(120, 's'), "longer than the 107 bytes"},
      {"name: a\napi:\n  listen: h:1", "line 3: api.listen: needs api.certificate, api.key and api.client_ca"},
      {"name: a\napi:\n  clients:\n    app: {}", "key 'api.clients.app.role' is missing"},
      {"name: a\napi:\n  clients:\n    app: {role: root}", "'root' is not read-only, submit or admin"},
      {"name: a\napi:\n  clients:\n    app: {role: admin, peers: [eve]}", "there is no peer 'eve'"},
      {"name: a\napi:\n  clients:\n    app:\n      role: admin\n      peers:", "api.clients.app.peers: has no value"},
      {"name: a\napi:\n  clients:\n    local: {role: admin}", "stands for the callers on api.socket"},
      {"name: a\napi:\n  clients:\n    x: {role: admin}\n    y: {role: submit, certificate_name: x}",
       "client x has the same"},
      {peer + "    programs: [12]", "'12' is not a program's digest"},
      {peer + "    programs:", "peers.bob.programs: has no value"},
      {peer + "    fingerprint: []", "peers.bob.fingerprint: has no value"},
      {"name: a\nstate_dir:", "line 2: state_dir: has no value"},
      {"name: a\n---\nname: b", "one YAML document"},
      {peer + "    pools: {bit-triple: {low: 1}}", "the nearest known key is 'bit-triples'"},
      {peer + "    pools:\n      ot-send: {low: 2, high: 1}",
       "line 5: peers.bob.pools.ot-send: the low mark, 2, is above"},
      {peer + "    pools: {bit-triples: {low: 16,000,000}}", "unknown key 'peers.bob.pools.bit-triples.000'"},
      {peer + "    checked_ot: flase", "line 4: peers.bob.checked_ot: 'flase' is not true or false"},
      {"name: a\npeers: {CACHEDIR.TAG: {}}", "that name is taken"},
      {peer + "    refill_bandwidth: 50", "is not a bandwidth"},
      {peer + "    address: b:1", "line 3: key 'peers.bob.fingerprint' is missing"},
      {peer + "    fingerprint: sha256:12", "line 4: peers.bob.fingerprint: 'sha256:12' is not a fingerprint"},
      {peer + "    fingerprint: " + Pin('a'), "peers.bob: needs an address"},
      {peer + "    {address: 'b:1', fingerprint: &f " + Pin('a') + "}\n  eve: {fingerprint: *f}",
       "peer bob has the same"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(ErrorOf([&] { ParseConfig(bad.first, "/nowhere/duet.yaml"); }), IsError("BAD_INPUT", bad.second));
  }
}

}  // namespace
}  // namespace duet
