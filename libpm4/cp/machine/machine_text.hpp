#pragma once

// The Machine's results in words. They are here because the virtual device and users' tests print them too.

#include <functional>

#include "cp/machine/outcome.hpp"
#include "support/output.hpp"

namespace pm4::machine {

using SiteWriter = std::function<void(Output&, const Site&)>;

/// "WAIT_REG_MEM at dword 7 (0x10001c)".
void write_site(Output& out, const Site& site);

// Each is what follows the packet's own site in a sentence, and names other packets with `other`.

/// "waits until [0x1000] == 0x1; it holds 0x0, from WRITE_DATA at dword 0".
void write_stuck(Output& out, const Stuck& stuck, Generation generation,
                 const SiteWriter& other = write_site);
/// "writes 0x101000, which is not mapped".
void write_fault(Output& out, const Fault& fault);
void write_caveat(Output& out, const Caveat& caveat, const SiteWriter& other = write_site);

/// For scripts: "poll", "long-loop", "missing-ib" and so on.
std::string_view name_of(Stuck::Cause cause);
std::string_view name_of(Caveat::Kind kind);

}  // namespace pm4::machine
