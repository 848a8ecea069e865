// `duet audit`.
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include "daemon/cli/client.h"
#include "daemon/cli/output.h"
#include "daemon/system/files.h"
#include "engine/base/text.h"

namespace duet {
namespace {

using google::protobuf::util::TimeUtil;

google::protobuf::Timestamp ParseMoment(const char* option, const std::string& text) {
  if (text.find('-') == std::string::npos) return TimeUtil::GetCurrentTime() - DurationOption(option, text);
  google::protobuf::Timestamp time;
  if (!TimeUtil::FromString(text, &time) && !TimeUtil::FromString(text + "T00:00:00Z", &time))
    throw BadInput("{}: '{}' is not like 24h, 2030-01-31 or 2030-01-31T09:00:00Z", option, Printable(text));
  return time;
}

v1::ListAuditRecordsRequest SearchOf(const AuditOptions& options) {
  v1::ListAuditRecordsRequest request;
  request.set_parent(PeerResource(options.peer));
  request.set_client(options.client);
  request.set_event(options.event);
  request.set_job_id(options.job);
  request.set_after_number(options.after);
  if (!options.since.empty()) *request.mutable_start_time() = ParseMoment("--since", options.since);
  request.set_page_size(kLargestPage);
  return request;
}

Json RecordJson(const v1::AuditRecord& record) {
  return {{"number", record.number()},
          {"time", TimeUtil::ToString(record.time())},
          {"event", record.event()},
          {"outcome", record.outcome()},
          {"client", record.client()},
          {"peer", record.peer()},
          {"job", record.job_id()},
          {"offer", record.offer_id()},
          {"program", record.program_digest()},
          {"party", record.party()},
          {"protocol", record.protocol()},
          {"security", record.security()},
          {"lengths", record.lengths()},
          {"own_outputs", record.own_outputs()},
          {"peer_outputs", record.peer_outputs()},
          {"detail", record.detail()}};
}

std::string DescribeRecord(const v1::AuditRecord& record) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) parts.push_back(fmt::format("{}{}", label, text));
  };
  add("job ", record.job_id());
  add("offer ", record.offer_id());
  if (record.offer_id().empty()) add("program ", record.program_digest().substr(0, 16));
  add("", record.lengths());
  add("we learned ", record.own_outputs());
  add(record.outcome() == "SUCCEEDED" ? "the peer learned " : "the peer may have learned ", record.peer_outputs());
  add("", record.detail());
  return fmt::to_string(fmt::join(parts, "; "));
}

// Of a record's keys, or of its values.
std::string CsvLine(const Json& record, bool keys) {
  std::vector<std::string> cells;
  for (const auto& item : record.items()) {
    const Json& cell = keys ? Json(item.key()) : item.value();
    cells.push_back(cell.is_string() ? CsvText(cell.get<std::string>()) : cell.dump());
  }
  return fmt::format("{}\r\n", fmt::join(cells, ","));
}

bool WantsCsv(const AuditOptions& options, const std::string& file) {
  if (!options.format.empty() || file.empty()) return options.format == "csv";
  if (!file.ends_with(".csv") && !file.ends_with(".jsonl"))
    throw BadInput("--output {}: the name must end in .csv or .jsonl, unless --format is given", file);
  return file.ends_with(".csv");
}

struct Exported {
  std::uint64_t records = 0;
  std::uint64_t last_number = 0;
};

// Oldest first, up to the first record that is not before `end`.
Exported WriteRecords(const Client& client, v1::ListAuditRecordsRequest request, bool csv,
                      const std::optional<google::protobuf::Timestamp>& end, const TextSink& write) {
  request.set_oldest_first(true);
  Exported exported;
  std::string text = csv ? CsvLine(RecordJson({}), true) : "";
  do {
    const v1::ListAuditRecordsResponse page = client.Call(&v1::Audit::Stub::ListAuditRecords, request);
    request.set_page_token(page.next_page_token());
    for (const v1::AuditRecord& record : page.records()) {
      if (end && record.time() >= *end) {
        request.clear_page_token();
        break;
      }
      text += csv ? CsvLine(RecordJson(record), false) : JsonLine(RecordJson(record));
      exported = {.records = exported.records + 1, .last_number = record.number()};
    }
    write(std::exchange(text, {}));
  } while (!request.page_token().empty());
  return exported;
}

}  // namespace

void ListAuditCommand(const Globals& globals, const AuditOptions& options) {
  v1::ListAuditRecordsRequest request = SearchOf(options);
  Listing listing("records", {"NUMBER", "TIME", "EVENT", "OUTCOME", "CLIENT", "PEER", "DETAIL"}, options.limit);
  const Client client(globals);
  do {
    request.set_page_size(listing.Room(kLargestPage));
    const v1::ListAuditRecordsResponse page = client.Call(&v1::Audit::Stub::ListAuditRecords, request);
    for (const v1::AuditRecord& record : page.records()) {
      listing.Add(RecordJson(record),
                  {std::to_string(record.number()), TimeUtil::ToString(record.time()), record.event(), record.outcome(),
                   record.client(), record.peer(), DescribeRecord(record)});
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty() && listing.Room(1) > 0);
  listing.Print(globals.json, !request.page_token().empty());
}

void ExportAuditCommand(const Globals& globals, const AuditOptions& options, const std::string& output_file) {
  CheckWritable(output_file, {});
  const bool csv = WantsCsv(options, output_file);
  const v1::ListAuditRecordsRequest request = SearchOf(options);
  const Client client(globals);
  std::uint64_t count = 0;
  const auto produce = [&](const TextSink& write) { count = WriteRecords(client, request, csv, {}, write).records; };
  if (output_file.empty()) {
    produce([](std::string_view text) { fmt::print("{}", text); });
    return;
  }
  StreamFileAtomically(output_file, kPrivateFile, produce);
  if (globals.json) {
    PrintJson({{"file", output_file}, {"records", count}});
  } else {
    fmt::print(stderr, "Wrote {} records to {}.\n", Grouped(count), output_file);
  }
}

// The records are deleted only once their file is on the disk, and no earlier file is replaced.
void PruneAuditCommand(const Globals& globals, const AuditOptions& options, const std::string& output_file) {
  if (!options.peer.empty() || !options.client.empty() || !options.event.empty() || !options.job.empty() ||
      !options.since.empty() || options.after > 0)
    throw BadInput("prune takes all the oldest records, so no option can narrow it");
  CheckWritable(output_file, {});
  if (output_file.empty() || std::filesystem::exists(output_file))
    throw BadInput("--output must name a new file, since an old one may hold the only copy of earlier records");
  const bool csv = WantsCsv(options, output_file);
  const google::protobuf::Timestamp end = ParseMoment("--older-than", options.older_than);
  const Client client(globals);
  Exported exported;
  StreamFileAtomically(output_file, kPrivateFile, [&](const TextSink& write) {
    exported = WriteRecords(client, SearchOf(options), csv, end, write);
  });
  v1::PruneAuditRecordsRequest request;
  request.set_last_number(exported.last_number);
  client.Call(&v1::Audit::Stub::PruneAuditRecords, request);
  if (globals.json) {
    PrintJson({{"file", output_file}, {"records", exported.records}});
  } else {
    fmt::print(stderr, "Moved {} to {}.\n", Counted(exported.records, "record"), output_file);
  }
}

}  // namespace duet
