#include "daemon/pools/ledger.h"

#include <algorithm>
#include <utility>

#include "daemon/store/audit_log.h"
#include "daemon/system/copies.h"
#include "daemon/telemetry/log.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// A file of keys is this line, and then, sealed: a byte that is 1 if they are unchecked, and for each set delta, the
// sender's seeds, and the receiver's seeds for 0 and for 1.
constexpr std::string_view kKeysHeader = "duet keys 2\n";
constexpr std::size_t kKeySetBytes = (1 + 3 * kBaseOts) * sizeof(Block);

// No peer's name has this.
constexpr char kDomainSeparator = '@';

std::string ScopeOf(const std::string& peer, KeyDomain domain) {
  return domain == KeyDomain::kSemiHonest ? peer : fmt::format("{}{}{}", peer, kDomainSeparator, KeyDomainName(domain));
}

std::string PeerOfScope(const std::string& scope) { return scope.substr(0, scope.find(kDomainSeparator)); }

SecretBytes EncodeKeys(const DomainKeys& all) {
  SecretBytes bytes = {static_cast<std::uint8_t>(all.checks())};
  for (const EpochKeys& keys : all.sets()) {
    for (const Bytes part : {AsBytes(std::span(&*keys.sender.delta, 1)), AsBytes(keys.sender.seeds),
                             AsBytes(keys.receiver.zero_seeds), AsBytes(keys.receiver.one_seeds)}) {
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
  }
  return bytes;
}

DomainKeys DecodeKeys(KeyDomain domain, Bytes bytes) {
  const auto checks = static_cast<OtChecks>(bytes[0]);
  bytes = bytes.subspan(1);
  const auto take = [&](std::size_t count) {
    SecretArray<Block> blocks(count);
    std::copy_n(bytes.begin(), count * sizeof(Block), AsMutableBytes(blocks).begin());
    bytes = bytes.subspan(count * sizeof(Block));
    return blocks;
  };
  std::vector<EpochKeys> sets;
  while (!bytes.empty()) sets.push_back({{Secret(take(1)[0]), take(kBaseOts)}, {take(kBaseOts), take(kBaseOts)}});
  return {domain, checks, std::move(sets)};
}

std::string KeysContext(const std::string& peer, Bytes id, const std::string& own, const std::string& theirs) {
  return fmt::format("keys of peers/{}/epochs/{} between {} and {}", peer, ToHex(id), own, theirs);
}

Writer::Done LogFailure(std::string peer) {
  return [peer = std::move(peer)](const std::optional<Error>& failure) {
    if (failure) LogPeer(Severity::kWarning, peer, "the ledger could not be tidied: {}", failure->what());
  };
}

}  // namespace

Ledger::Ledger(Store& store, std::string peer, KeyDomain domain)
    : store_(store), peer_(std::move(peer)), domain_(domain), scope_(ScopeOf(peer_, domain)) {}

void Ledger::ForgetOtherPeers(Store& store, const std::set<std::string>& peers) {
  const auto stored = store.lookups()([](Database& database) {
    std::set<std::string> names;
    for (Rows rows = database.Query("SELECT peer FROM epochs"); rows.Next();) names.insert(PeerOfScope(rows.Text(0)));
    return names;
  });
  for (const std::string& peer : stored) {
    if (peers.contains(peer)) continue;
    for (const KeyDomain domain : kKeyDomains) Ledger(store, peer, domain).DeleteEpoch();
    Ledger(store, peer, KeyDomain::kSemiHonest)
        .PostKeysEvent("ENDED", "all keys, because the configuration has no such peer");
    LogPeer(Severity::kWarning, peer, "dropped the keys and pools, because the configuration has no such peer");
  }
  std::error_code ignored;
  for (const char* folder : {kPoolsFolder, kKeysFolder}) {
    for (const auto& entry : std::filesystem::directory_iterator(store.folder() / folder, ignored)) {
      const std::string name = entry.path().filename();
      if (name != kBackupTagFile && !peers.contains(PeerOfScope(name))) std::filesystem::remove_all(entry, ignored);
    }
  }
}

Path Ledger::block_folder() const { return store_.folder() / kPoolsFolder / scope_; }
Path Ledger::keys_file() const { return store_.folder() / kKeysFolder / scope_; }

std::optional<Epoch> Ledger::ReadEpoch() {
  return store_.lookups()([&](Database& database) -> std::optional<Epoch> {
    Rows row =
        database.Query("SELECT id, own_fingerprint, peer_fingerprint, create_ms FROM epochs WHERE peer = ?", scope_);
    if (!row.Next()) return std::nullopt;
    SecretBytes plain;
    try {
      std::vector<std::uint8_t> file(kKeysHeader.size() + 1 + KeySetsOf(domain_) * kKeySetBytes + Vault::kOverhead);
      ReadFileAt(keys_file(), 0, file);
      if (!AsText(file).starts_with(kKeysHeader)) return std::nullopt;
      plain = vault().Open(Bytes(file).subspan(kKeysHeader.size()),
                           KeysContext(scope_, row.Blob(0), row.Text(1), row.Text(2)));
    } catch (const SystemError&) {
      return std::nullopt;
    }
    TaskId id{};
    std::copy_n(row.Blob(0).begin(), id.digest.size(), id.digest.begin());
    return Epoch{id, row.Text(1), row.Text(2), Timestamp(Milliseconds(row.Integer(3))), DecodeKeys(domain_, plain)};
  });
}

void Ledger::PutEpoch(const Epoch& epoch) {
  const auto sealed = vault().Seal(EncodeKeys(epoch.keys),
                                   KeysContext(scope_, epoch.id.digest, epoch.own_fingerprint, epoch.peer_fingerprint));
  MakeFolderThatBackupsSkip(keys_file().parent_path());
  WriteFileAtomically(keys_file(), fmt::format("{}{}", kKeysHeader, AsText(sealed)), kPrivateFile);
  store_.writer().Apply([&](Database& database) {
    database.Run("DELETE FROM epochs WHERE peer = ?", scope_);
    database.Run("INSERT INTO epochs VALUES (?, ?, ?, ?, ?, 0, 0)", Bytes(epoch.id.digest), scope_,
                 epoch.own_fingerprint, epoch.peer_fingerprint, epoch.created.time_since_epoch().count());
  });
}

bool Ledger::DeleteEpoch() {
  DeleteKeys();
  bool deleted = false;
  store_.writer().Apply(
      [&](Database& database) { deleted = database.Run("DELETE FROM epochs WHERE peer = ?", scope_) > 0; });
  return deleted;
}

void Ledger::PostDeleteEpoch(const TaskId& id) {
  DeleteKeys();
  store_.writer().Post([id](Database& database) { database.Run("DELETE FROM epochs WHERE id = ?", Bytes(id.digest)); },
                       Durability::kSynced, LogFailure(peer_));
}

void Ledger::PostKeysEvent(const std::string& outcome, const std::string& detail) {
  const Lock lock(events_mutex_);
  if (!events_.Pass()) return;
  CountHeldEvents();
  PostAudit(outcome, detail);
}

void Ledger::CountHeldEvents() {
  if (const std::uint64_t held = events_.TakeHeld(); held > 0)
    PostAudit("COUNTED", fmt::format("{} more changes of {} keys came too fast to be recorded one by one", held,
                                     KeyDomainName(domain_)));
}

void Ledger::PostAudit(const std::string& outcome, const std::string& detail) {
  const AuditRecord record{.event = "keys", .outcome = outcome, .peer = peer_, .detail = detail};
  store_.writer().Post([record](Database& database) { AppendAudit(database, record); }, Durability::kWritten,
                       LogFailure(peer_));
}

bool Ledger::IsCopied() {
  return store_.lookups()(
      [&](Database& database) { return database.Number("SELECT copied FROM epochs WHERE peer = ?", scope_) != 0; });
}

bool Ledger::IsAtRisk() {
  return store_.lookups()(
      [&](Database& database) { return database.Number("SELECT at_risk FROM epochs WHERE peer = ?", scope_) != 0; });
}

void Ledger::MarkAtRisk(const TaskId& epoch) {
  store_.writer().Apply(
      [&](Database& database) { database.Run("UPDATE epochs SET at_risk = 1 WHERE id = ?", Bytes(epoch.digest)); });
}

void Ledger::PostSafe(const TaskId& epoch) {
  store_.writer().Post(
      [epoch](Database& database) { database.Run("UPDATE epochs SET at_risk = 0 WHERE id = ?", Bytes(epoch.digest)); },
      Durability::kSynced, LogFailure(peer_));
}

void Ledger::DeleteKeys() const {
  std::error_code ignored;  // The next start deletes a file that has no entry.
  std::filesystem::remove(keys_file(), ignored);
}

std::vector<BlockRecord> Ledger::ReadBlocks(const TaskId& epoch) {
  return store_.lookups()([&](Database& database) {
    std::vector<BlockRecord> blocks;
    Rows rows = database.Query("SELECT id, kind, units, leased, used FROM blocks WHERE epoch = ? ORDER BY rowid",
                               Bytes(epoch.digest));
    while (rows.Next()) {
      const KindInfo* kind = FindKind(rows.Text(1));
      if (kind == nullptr) {
        throw SystemError("the state folder has a pool of {}, from a newer release", Printable(rows.Text(1)));
      }
      blocks.push_back({rows.Text(0), kind->kind, static_cast<std::uint64_t>(rows.Integer(2)),
                        static_cast<std::uint64_t>(rows.Integer(3)), static_cast<std::uint64_t>(rows.Integer(4))});
    }
    return blocks;
  });
}

void Ledger::AddBlock(const TaskId& epoch, const BlockRecord& block) {
  store_.writer().Apply([&](Database& database) {
    database.Run("INSERT INTO blocks SELECT ?, id, ?, ?, 0, 0 FROM epochs WHERE id = ?", AsBytes(block.id),
                 Describe(block.kind).name, block.units, Bytes(epoch.digest));
  });
}

void Ledger::ExtendLeases(std::span<const BlockRecord> blocks) {
  store_.writer().Apply([&](Database& database) {
    for (const BlockRecord& block : blocks) {
      if (database.Run("UPDATE blocks SET leased = max(leased, ?), used = max(used, ?) WHERE id = ?", block.leased,
                       block.used, AsBytes(block.id)) == 0) {
        throw NotFound("a block left the pool as it was being leased");
      }
    }
  });
}

void Ledger::SetLeases(std::span<const BlockRecord> blocks) {
  if (blocks.empty()) return;
  store_.writer().Apply([&](Database& database) {
    for (const BlockRecord& block : blocks) {
      database.Run("UPDATE blocks SET leased = ?1, used = ?1 WHERE id = ?2", block.leased, AsBytes(block.id));
      database.Run("DELETE FROM blocks WHERE id = ? AND leased >= units", AsBytes(block.id));
    }
  });
}

void Ledger::PostLeaseAsUsed(const std::string& id) {
  store_.writer().Post(
      [id](Database& database) { database.Run("UPDATE blocks SET used = leased WHERE id = ?", AsBytes(id)); },
      Durability::kWritten, LogFailure(peer_));
}

void Ledger::PostDeleteBlock(const std::string& id) {
  store_.writer().Post([id](Database& database) { database.Run("DELETE FROM blocks WHERE id = ?", AsBytes(id)); },
                       Durability::kWritten, LogFailure(peer_));
}

}  // namespace duet
