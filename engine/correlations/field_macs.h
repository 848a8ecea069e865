// The MACs of values that one side holds, under the two sides' shares of a field's MAC key. Malicious.
//
// Few values take COPE (cope.h), at 2 kB each. Many take VOLEs that LPN extends (ot/vole_extension.h) from a base that
// COPE has made and checked, under a tossed matrix:
//
//   owner -> other   the factor of a VOLE less each value, by which the other moves that VOLE's key
//
// That needs no check of its own, since whatever the owner sends is simply its value. The trees' OTs are under another
// delta than the MAC key. An extension is kept from block to block, and once it is there it serves any block whose OTs
// are Ferret's.
#pragma once

#include "engine/correlations/cope.h"
#include "engine/correlations/generator_options.h"

namespace duet {

struct InputMacs {
  SecretElements own;    // This side's shares of the MACs of its own values.
  SecretElements peers;  // This side's shares of the MACs of the peer's values.
};

// Authenticates both sides' values at once. Either side may have no values.
InputMacs Authenticate(MacChecker& checker, StreamIds& streams, GeneratorOptions options, Elements values,
                       std::size_t peers_count);
// The same for random values, which it writes. With an extension they are its factors, and nothing more is sent.
InputMacs AuthenticateRandom(MacChecker& checker, StreamIds& streams, GeneratorOptions options, MutableElements values,
                             std::size_t peers_count);

}  // namespace duet
