#include "daemon/store/offer_store.h"

#include <utility>

namespace duet {
namespace {

// So that no row's columns can be swapped for another's, or for those of the offer that it replaced.
std::string OfferContext(std::string_view part, const OfferRecord& record) {
  return fmt::format("{} of peers/{}/offers/{}, for {} by {} at {}", part, record.peer, record.id, record.program,
                     record.client, StoredTime(record.created));
}

AuditRecord AuditOfOffer(const OfferRecord& record, const std::string& outcome, const std::string& client) {
  return {.event = "offer",
          .outcome = outcome,
          .client = client,
          .peer = record.peer,
          .offer = record.id,
          .program = record.program};
}

}  // namespace

void WriteUse(Database& database, const OfferUse& use) {
  if (database.Run("UPDATE offers SET jobs = max(jobs, ?) WHERE number = ?", use.total, use.offer) == 0) return;
  database.Run("INSERT INTO offer_uses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET jobs = max(jobs, ?3)", use.offer,
               StoredTime(use.until), use.in_span);
  database.Run("DELETE FROM offer_uses WHERE offer = ? AND until_ms <= ?", use.offer, StoredTime(use.forget_until));
}

void WriteCheating(Database& database, const std::string& peer) {
  database.Run("UPDATE offers SET cheated = 1 WHERE peer = ?", peer);
}

std::int64_t OfferStore::Put(const OfferRecord& record, OfferContents contents, const AuditRecord& audit) {
  const auto terms = store_.vault().Seal(AsBytes(contents.terms), OfferContext("terms", record));
  // Each form of the inputs goes as soon as the next is made, since they may be large.
  SecretBytes encoded = EncodeOutputs(std::exchange(contents.inputs, {}));
  const auto inputs = store_.vault().Seal(std::exchange(encoded, {}), OfferContext("inputs", record));
  std::int64_t number = 0;
  store_.writer().Apply([&](Database& database) {
    if (database.Number("SELECT count(*) FROM programs WHERE digest = ?", record.program) == 0)
      throw NotFound("the program was deleted while the offer was being made");
    database.Run(
        "INSERT INTO offers (peer, id, program, client, create_ms) VALUES (?1, ?2, ?3, ?4, ?5) "
        "ON CONFLICT DO UPDATE SET program = ?3, client = ?4, create_ms = ?5, cheated = 0",
        record.peer, record.id, record.program, record.client, StoredTime(record.created));
    number = database.Number("SELECT number FROM offers WHERE peer = ? AND id = ?", record.peer, record.id);
    database.Run("INSERT OR REPLACE INTO offer_contents VALUES (?, ?, ?)", number, Bytes(terms), Bytes(inputs));
    AppendAudit(database, audit);
  });
  return number;
}

void OfferStore::PutTerms(const OfferRecord& record, const std::string& terms, const std::string& outcome) {
  const auto sealed = store_.vault().Seal(AsBytes(terms), OfferContext("terms", record));
  store_.writer().Apply([&](Database& database) {
    database.Run("UPDATE offer_contents SET sealed_terms = ? WHERE offer = ?", Bytes(sealed), record.number);
    if (!outcome.empty()) AppendAudit(database, AuditOfOffer(record, outcome, ""));
  });
}

void OfferStore::Delete(const OfferRecord& record, const std::string& client) {
  store_.Erase([&](Database& database) {
    database.Run("DELETE FROM offers WHERE number = ?", record.number);
    AppendAudit(database, AuditOfOffer(record, "DELETED", client));
  });
}

void OfferStore::PostClock(const OfferRecord& record, const Quota& quota) {
  const Timestamp last_span = quota.spans.empty() ? Timestamp() : quota.spans.rbegin()->first;
  const auto change = [offer = record.number, since = quota.ahead_since, last_span](Database& database) {
    database.Run("UPDATE offers SET ahead_since_ms = nullif(?, 0) WHERE number = ?",
                 StoredTime(since.value_or(Timestamp())), offer);
    database.Run("DELETE FROM offer_uses WHERE offer = ? AND until_ms > ?", offer, StoredTime(last_span));
  };
  store_.writer().Post(change, Durability::kWritten, [](const std::optional<Error>& /*failure*/) {});
}

std::vector<OfferRecord> OfferStore::List() {
  return store_.lookups()([](Database& database) {
    std::vector<OfferRecord> records;
    for (Rows row = database.Query("SELECT number, peer, id, program, client, create_ms, cheated FROM offers");
         row.Next();) {
      records.push_back(
          {row.Integer(0), row.Text(1), row.Text(2), row.Text(3), row.Text(4), TimeIn(row, 5), row.Integer(6) != 0});
    }
    return records;
  });
}

OfferContents OfferStore::ReadContents(const OfferRecord& record) {
  return store_.bulk_reads()([&](Database& database) {
    Rows row = database.Query("SELECT sealed_terms, sealed_inputs FROM offer_contents WHERE offer = ?", record.number);
    if (!row.Next()) throw SystemError("the stored terms and inputs are missing");
    return OfferContents{std::string(AsText(store_.vault().Open(row.Blob(0), OfferContext("terms", record)))),
                         DecodeOutputs(store_.vault().Open(row.Blob(1), OfferContext("inputs", record)))};
  });
}

Quota OfferStore::ReadQuota(const OfferRecord& record) {
  return store_.lookups()([&](Database& database) {
    Quota quota{static_cast<std::uint64_t>(database.Number("SELECT jobs FROM offers WHERE number = ?", record.number))};
    for (Rows row = database.Query("SELECT until_ms, jobs FROM offer_uses WHERE offer = ?", record.number); row.Next();)
      quota.spans[TimeIn(row, 0)] = row.Integer(1);
    if (const std::int64_t since = database.Number("SELECT ahead_since_ms FROM offers WHERE number = ?", record.number))
      quota.ahead_since = Timestamp(Milliseconds(since));
    return quota;
  });
}

}  // namespace duet
