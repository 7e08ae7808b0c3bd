// SPDX-License-Identifier: Apache-2.0
// For the compile check alone. Debian's RCCL is 2.13, and Seira needs the nonblocking communicators
// of 2.14, so this adds their declarations to Debian's header.
#pragma once

#include_next <rccl/rccl.h>

#if NCCL_VERSION_CODE < 21400
struct ncclConfig_t {
  int blocking;
};
#define NCCL_CONFIG_INITIALIZER {1}
#define ncclInProgress static_cast<ncclResult_t>(7)
ncclResult_t ncclCommInitRankConfig(ncclComm_t*, int, ncclUniqueId, int, ncclConfig_t*);
ncclResult_t ncclCommFinalize(ncclComm_t);
#endif
