// `duet serve` and `duet offers`.
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <map>

#include "daemon/cli/output.h"
#include "daemon/cli/own_half.h"
#include "daemon/system/files.h"
#include "engine/base/text.h"
#include "engine/planner/choice.h"

namespace duet {
namespace {

using google::protobuf::util::TimeUtil;

// "10000", "10000/day" or "10k/12h".
void SetQuota(std::string_view text, v1::OfferSpec& spec) {
  const std::map<std::string_view, std::string_view> periods = {
      {"second", "1s"}, {"minute", "1m"}, {"hour", "1h"}, {"day", "1d"}, {"week", "7d"}};
  const std::size_t slash = text.find('/');
  spec.set_max_jobs(ParseItemCount(Trim(text.substr(0, slash))));
  if (spec.max_jobs() == 0) throw BadInput("it takes a number from 1 up, like 10000 or 10000/day");
  if (slash == std::string_view::npos) return;
  const std::string_view period = Trim(text.substr(slash + 1));
  *spec.mutable_quota_period() = DurationOption("its period is second, minute, hour, day, week or a duration",
                                                std::string(periods.contains(period) ? periods.at(period) : period));
}

std::string PeriodOf(const v1::Offer& offer) {
  return FormatDuration(Milliseconds(TimeUtil::DurationToMilliseconds(offer.quota_period())));
}

std::string DescribeQuota(const v1::Offer& offer) {
  if (offer.max_jobs() == 0) return Grouped(offer.total_jobs()) + ", with no limit";
  return fmt::format("{} of {}{}", Grouped(offer.used_jobs()), Grouped(offer.max_jobs()),
                     offer.has_quota_period() ? " in " + PeriodOf(offer) : "");
}

std::string DescribeProtocol(const v1::Offer& offer) {
  if (offer.protocol() == kAuto) return "the fastest for each job";
  return offer.protocol() + (HasChosenGarbler(offer.protocol()) ? ", with this side garbling" : "");
}

std::map<std::string, std::uint64_t> MaxLengthsOf(const v1::Offer& offer) {
  return {offer.max_lengths().begin(), offer.max_lengths().end()};
}

Json IndexJson(const v1::Index& index) {
  Json json = {{"index", index.index_id()},         {"peer", index.peer()},
               {"program", index.program_digest()}, {"state", index.state()},
               {"security", index.security()},      {"rows", index.rows()},
               {"size_bytes", index.size_bytes()},  {"held_bytes", index.held_bytes()}};
  if (index.has_create_time()) json["create_time"] = TimeUtil::ToString(index.create_time());
  if (!index.problem().empty()) json["problem"] = index.problem();
  return json;
}

std::string DescribeState(const v1::Index& index) {
  if (!index.has_create_time()) return index.state() + (index.problem().empty() ? "" : ": " + index.problem());
  const std::chrono::seconds age(
      std::max<std::int64_t>(TimeUtil::GetCurrentTime().seconds() - index.create_time().seconds(), 1));
  return fmt::format("{}, {}{} for {} rows and {} jobs, {} old", index.state(),
                     index.held_bytes() < index.size_bytes() ? FormatSize(index.held_bytes()) + " of " : "",
                     FormatSize(index.size_bytes()), Grouped(index.rows()), index.security(), FormatDuration(age));
}

Json OfferJson(const v1::Offer& offer) {
  Json json = {
      {"offer", offer.offer_id()},
      {"peer", offer.peer()},
      {"display_name", offer.display_name()},
      {"program", offer.program_digest()},
      {"party", offer.party()},
      {"security", offer.security()},
      {"protocol", offer.protocol()},
      {"free_inputs", std::vector<std::string>(offer.free_inputs().begin(), offer.free_inputs().end())},
      {"max_lengths", MaxLengthsOf(offer)},
      {"unlimited", offer.unlimited()},
      {"leak_bound_bits", offer.has_leak_bound_bits() ? Json(offer.leak_bound_bits()) : Json()},
      {"leak_bound_bits_per_job", offer.has_leak_bound_bits_per_job() ? Json(offer.leak_bound_bits_per_job()) : Json()},
      {"leak_description", offer.leak_description()},
      {"used_jobs", offer.used_jobs()},
      {"total_jobs", offer.total_jobs()},
      {"client", offer.client()},
      {"create_time", TimeUtil::ToString(offer.create_time())}};
  if (!offer.garbling().empty()) json["garbling"] = offer.garbling();
  if (offer.max_rows() > 0) json["max_rows"] = offer.max_rows();
  if (offer.max_jobs() > 0) json["max_jobs"] = offer.max_jobs();
  if (offer.has_quota_period()) json["quota_period"] = PeriodOf(offer);
  if (!offer.problem().empty()) json["problem"] = offer.problem();
  for (const v1::Index& index : offer.indexes()) json["indexes"].push_back(IndexJson(index));
  return json;
}

void PrintOffer(const v1::Offer& offer, bool as_json) {
  if (as_json) {
    PrintJson(OfferJson(offer));
    return;
  }
  Table table = {{"offer", offer.offer_id()},
                 {"peer", offer.peer()},
                 {"program", fmt::format("{} {}", offer.program_digest(), Printable(offer.display_name()))},
                 {"party", offer.party()},
                 {"security", offer.security().empty() ? "" : "at least " + offer.security()},
                 {"protocol", DescribeProtocol(offer)},
                 {"jobs", DescribeQuota(offer)},
                 {"made", fmt::format("{} by {}", TimeUtil::ToString(offer.create_time()), offer.client())}};
  std::erase_if(table, [](const auto& row) { return row[1].empty(); });  // Its program may be one that cannot be read.
  if (!offer.garbling().empty()) table.push_back({"garbling", offer.garbling()});
  for (const std::string& name : offer.free_inputs()) table.push_back({"free input", name});
  for (const auto& [name, most] : MaxLengthsOf(offer)) table.push_back({"length " + name, "at most " + Grouped(most)});
  if (offer.max_rows() > 0) table.push_back({"rows", "at most " + Grouped(offer.max_rows())});
  for (const v1::Index& index : offer.indexes()) table.push_back({"index", DescribeState(index)});
  if (!offer.problem().empty()) table.push_back({"problem", offer.problem()});
  PrintTable(table);
  if (!offer.leak_description().empty())
    fmt::print("\nWhat {} could learn with an altered daemon:\n{}\n", offer.peer(), offer.leak_description());
}

// What an operator who makes an offer again may not expect.
void WarnOfChanges(const std::vector<v1::Offer>& before, const v1::Offer& offer) {
  for (const v1::Offer& old : before) {
    if (old.offer_id() != offer.offer_id()) {
      if (old.display_name() != offer.display_name() || (!old.party().empty() && old.party() != offer.party()))
        continue;
      fmt::print(stderr, "warning: offer {}, of another version of {}, still stands; `duet offers delete` ends it\n",
                 old.offer_id(), Printable(old.display_name()));
    } else if (!old.security().empty()) {
      if (ParseSecurity(offer.security()) < ParseSecurity(old.security()))
        fmt::print(stderr, "warning: the offer that this replaced needed --security {}\n", old.security());
      if (old.max_jobs() > 0 && offer.max_jobs() > 0 && old.quota_period() != offer.quota_period())
        fmt::print(stderr,
                   "warning: the quota's period has changed; a period forgets the jobs that are older than it\n");
    }
  }
}

// All the pages as one.
v1::ListOffersResponse FetchOffers(const Client& client, const std::string& peer) {
  v1::ListOffersRequest request;
  request.set_parent(PeerResource(peer));
  v1::ListOffersResponse all;
  client.ForEachPage(&v1::Offers::Stub::ListOffers, request,
                     [&](const v1::ListOffersResponse& page) { all.MergeFrom(page); });
  return all;
}

template <typename Request>
Request RequestFor(const OffersOptions& options) {
  Request request;
  request.set_name(fmt::format("{}/offers/{}", PeerResource(options.peer), options.offer));
  return request;
}

}  // namespace

void ServeCommand(const Globals& globals, const ProgramOptions& program, const RunOptions& job,
                  const ServeOptions& options) {
  const OwnHalf half(program, job, options.free_inputs);
  v1::OfferSpec spec;
  *spec.mutable_job() = half.spec();
  spec.mutable_job()->set_garbling(job.method.garbling);  // Unless it is named, the peer may name one.
  spec.mutable_free_inputs()->Add(options.free_inputs.begin(), options.free_inputs.end());
  for (const auto& [index, most] :
       Reading("--max-length", [&] { return ParseLengths(half.signature(), options.max_lengths); })) {
    (*spec.mutable_max_lengths())[half.signature().lengths[index].name] = most;
  }
  if (!options.max_jobs.empty()) Reading("--max-jobs", [&] { SetQuota(options.max_jobs, spec); });
  spec.set_unlimited(options.unlimited);
  spec.set_display_name(Printable(Path(program.file).filename().string(), 40));
  const Client client(globals);
  const v1::ListOffersResponse all = FetchOffers(client, "");
  std::vector<v1::Offer> before(all.offers().begin(), all.offers().end());
  std::erase_if(before, [&](const v1::Offer& offer) { return offer.peer() != job.peer; });
  const v1::Offer offer = half.Offer(client, spec);
  PrintOffer(offer, globals.json);
  static_cast<void>(std::fflush(stdout));
  WarnOfChanges(before, offer);
}

void ListOffersCommand(const Globals& globals, const OffersOptions& options) {
  const v1::ListOffersResponse all = FetchOffers(Client(globals), options.peer);
  Json json = {{"offers", Json::array()}};
  Table table = {{"OFFER", "PEER", "CLIENT", "PROGRAM", "JOBS"}};
  Table indexes = {{"INDEX OF", "PEER", "STATE"}};
  for (const v1::Offer& offer : all.offers()) {
    json["offers"].push_back(OfferJson(offer));
    table.push_back({offer.offer_id(), offer.peer(), offer.client(), Printable(offer.display_name()),
                     offer.problem().empty()
                         ? DescribeQuota(offer)
                         : "answers none: " + offer.problem().substr(0, offer.problem().find('\n'))});
    for (const v1::Index& index : offer.indexes())
      indexes.push_back({"our offer " + offer.offer_id(), index.peer(), DescribeState(index)});
  }
  for (const v1::Index& index : all.fetched_indexes()) {
    json["fetched_indexes"].push_back(IndexJson(index));
    indexes.push_back({"their offer of " + index.program_digest().substr(0, 16), index.peer(), DescribeState(index)});
  }
  if (globals.json) return PrintJson(json);
  PrintTable(table);
  if (indexes.size() == 1) return;
  fmt::print("\n");
  PrintTable(indexes);
}

void ShowOfferCommand(const Globals& globals, const OffersOptions& options) {
  PrintOffer(Client(globals).Call(&v1::Offers::Stub::GetOffer, RequestFor<v1::GetOfferRequest>(options)), globals.json);
}

void DeleteOfferCommand(const Globals& globals, const OffersOptions& options) {
  Client(globals).Call(&v1::Offers::Stub::DeleteOffer, RequestFor<v1::DeleteOfferRequest>(options));
  if (globals.json) PrintJson({{"deleted", options.offer}});
}

}  // namespace duet
