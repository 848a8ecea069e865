// What the services share: errors as statuses, resource names, pages and times.
#pragma once

#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <grpcpp/server_context.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config/client.h"
#include "daemon/store/store.h"
#include "engine/base/budget.h"

namespace duet {

// The canonical one. Duet's code goes into the trailing metadata.
grpc::Status StatusOf(const Error& error, grpc::ServerContext& context);

inline Error ClientLeft() { return {Code::kCancelled, "the call was cancelled"}; }

// The parts of `name` that stand where `pattern`, such as "peers/*/jobs/*", has stars.
std::vector<std::string> ParseResourceName(std::string_view name, std::string_view pattern);

// The peer that a list is limited to; empty for all. Throws unless the client may use it.
std::string PeerOfParent(const std::string& parent, const ClientConfig& client);

Milliseconds DurationOf(const google::protobuf::Duration& duration, std::string_view field);
std::size_t PageSize(std::int32_t requested);
// For a list whose page tokens are numbers. 0 for the first page.
std::uint64_t PageOffset(const std::string& token);
void SetTime(google::protobuf::Timestamp& message, Timestamp time);

// Throws LimitPassed if the uploads in progress have no room for more.
void GrowUpload(Reservation& upload, std::uint64_t bytes);

}  // namespace duet
